//! From a formula's text to its tree.
//!
//! ```text
//! formula = { name "=" sum ";" } sum
//! sum     = product { ("+" | "-") product }
//! product = factor { ("*" | "/") factor }
//! factor  = ("-" | "+") factor | indexed [ ("^" | "**") factor ]
//! indexed = atom { "[" sum "]" }
//! atom    = number | name [ "(" sum { "," sum } ")" ] | "(" sum ")"
//! ```

use std::ops::Range;

use winnow::ascii::{float, space0};
use winnow::combinator::{alt, eof, opt, peek, terminated};
use winnow::error::ContextError;
use winnow::token::{one_of, take_while};
use winnow::{LocatingSlice, Parser};

use crate::sa::Operator;

/// Ten lines of a paper. The tree is walked by recursion, and is never deeper than its text is long.
const MAX_LENGTH: usize = 1000;
/// Each pair of brackets takes five calls of the parser.
const MAX_NESTING: usize = 32;

/// What is wrong, and at which bytes of the text.
pub(super) struct Mistake {
    pub span: Range<usize>,
    pub cause: String,
}

pub(super) struct Tree<'a> {
    pub definitions: Vec<(Name<'a>, Expression<'a>)>,
    pub value: Expression<'a>,
}

#[derive(Clone)]
pub(super) struct Name<'a> {
    pub text: &'a str,
    pub span: Range<usize>,
}

pub(super) struct Expression<'a> {
    pub kind: Kind<'a>,
    pub span: Range<usize>,
}

pub(super) enum Kind<'a> {
    Number(f64),
    Name(Name<'a>),
    Call(Name<'a>, Vec<Expression<'a>>),
    Negation(Box<Expression<'a>>),
    Operation(Operator, Box<[Expression<'a>; 2]>),
    /// A row and an action.
    Index(Box<[Expression<'a>; 2]>),
}

type Input<'a> = LocatingSlice<&'a str>;
/// An error's context says what was expected.
type Failure = ContextError<&'static str>;
type Parsed<T> = Result<T, Failure>;

pub(super) fn parse(text: &str) -> Result<Tree<'_>, Mistake> {
    check_size(text)?;
    formula.parse(LocatingSlice::new(text)).map_err(|error| {
        let expected = error.inner().context().next().unwrap_or(&"something else");
        let place = if error.offset() == text.len() { "at the end" } else { "here" };
        Mistake { span: error.char_span(), cause: format!("the formula needs {expected} {place}") }
    })
}

fn check_size(text: &str) -> Result<(), Mistake> {
    let mut depth: usize = 0;
    for (count, (offset, character)) in text.char_indices().enumerate() {
        match character {
            '(' | '[' => depth += 1,
            ')' | ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if count == MAX_LENGTH || depth > MAX_NESTING {
            let cause = format!(
                "a formula may have up to {MAX_LENGTH} characters, and brackets up to {MAX_NESTING} deep; name repeated parts, as in `m = max(q); m*m`"
            );
            return Err(Mistake { span: offset..offset + character.len_utf8(), cause });
        }
    }
    Ok(())
}

/// `parser` with the bytes that it read, and any spaces after them.
fn token<'a, T>(
    parser: impl Parser<Input<'a>, T, Failure>,
) -> impl Parser<Input<'a>, (T, Range<usize>), Failure> {
    terminated(parser.with_span(), space0)
}

/// Reads the symbol if it comes next.
fn has(input: &mut Input<'_>, symbol: &'static str) -> bool {
    matches!(opt(token(symbol)).parse_next(input), Ok(Some(_)))
}

/// Reads the symbol, which must come next, and returns where it ends.
fn expect(input: &mut Input<'_>, symbol: &'static str, expected: &'static str) -> Parsed<usize> {
    Ok(token(symbol).context(expected).parse_next(input)?.1.end)
}

fn name<'a>(input: &mut Input<'a>) -> Parsed<Name<'a>> {
    let first = one_of(|c: char| c.is_alphabetic() || c == '_');
    let others = take_while(0.., |c: char| c.is_alphanumeric() || c == '_');
    let (text, span) = token((first, others).take()).parse_next(input)?;
    Ok(Name { text, span })
}

fn formula<'a>(input: &mut Input<'a>) -> Parsed<Tree<'a>> {
    let mut definitions = Vec::new();
    while let Some(defined) = opt(terminated(name, token("="))).parse_next(input)? {
        definitions.push((defined, sum(input)?));
        expect(input, ";", "`;` and then the value")?;
    }
    let value = sum(input)?;
    has(input, ";");
    eof.context("an operator such as `+` or `*`").parse_next(input)?;
    Ok(Tree { definitions, value })
}

fn operation<'a>(
    operator: Operator,
    left: Expression<'a>,
    right: Expression<'a>,
) -> Expression<'a> {
    Expression {
        span: left.span.start..right.span.end,
        kind: Kind::Operation(operator, Box::new([left, right])),
    }
}

fn sum<'a>(input: &mut Input<'a>) -> Parsed<Expression<'a>> {
    let mut left = product(input)?;
    let mut operator = opt(token(alt(("+".value(Operator::Add), "-".value(Operator::Subtract)))));
    while let Some((operator, _)) = operator.parse_next(input)? {
        left = operation(operator, left, product(input)?);
    }
    Ok(left)
}

fn product<'a>(input: &mut Input<'a>) -> Parsed<Expression<'a>> {
    let mut left = factor(input)?;
    let mut operator =
        opt(token(alt(("*".value(Operator::Multiply), "/".value(Operator::Divide)))));
    while let Some((operator, _)) = operator.parse_next(input)? {
        left = operation(operator, left, factor(input)?);
    }
    Ok(left)
}

fn factor<'a>(input: &mut Input<'a>) -> Parsed<Expression<'a>> {
    if let Some((sign, span)) = opt(token(one_of(['-', '+']))).parse_next(input)? {
        let operand = factor(input)?;
        if sign == '+' {
            return Ok(operand);
        }
        return Ok(Expression {
            span: span.start..operand.span.end,
            kind: Kind::Negation(Box::new(operand)),
        });
    }
    let base = indexed(input)?;
    if has(input, "^") || has(input, "**") {
        return Ok(operation(Operator::Power, base, factor(input)?));
    }
    Ok(base)
}

fn indexed<'a>(input: &mut Input<'a>) -> Parsed<Expression<'a>> {
    let mut row = atom(input)?;
    while has(input, "[") {
        let action = sum(input)?;
        let end = expect(input, "]", "`]`")?;
        row = Expression { span: row.span.start..end, kind: Kind::Index(Box::new([row, action])) };
    }
    Ok(row)
}

fn atom<'a>(input: &mut Input<'a>) -> Parsed<Expression<'a>> {
    if let Some(name) = opt(name).parse_next(input)? {
        if !has(input, "(") {
            return Ok(Expression { span: name.span.clone(), kind: Kind::Name(name) });
        }
        let mut arguments = vec![sum(input)?];
        while has(input, ",") {
            arguments.push(sum(input)?);
        }
        let end = expect(input, ")", "`)`")?;
        return Ok(Expression { span: name.span.start..end, kind: Kind::Call(name, arguments) });
    }
    if let Some((_, opening)) = opt(token("(")).parse_next(input)? {
        let inner = sum(input)?;
        let end = expect(input, ")", "`)`")?;
        return Ok(Expression { span: opening.start..end, ..inner });
    }
    peek(one_of(('0'..='9', '.'))).context("a number, a name or `(`").parse_next(input)?;
    let (number, span) =
        token(float).context("a whole number or a decimal, as in 0.5 or 1e-3").parse_next(input)?;
    Ok(Expression { span, kind: Kind::Number(number) })
}
