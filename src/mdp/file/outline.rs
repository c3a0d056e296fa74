//! The brackets and commas of a RON text, from which a value's position is found.
//!
//! Deserialised values carry no positions, so errors that validation finds name a place instead.

use std::ops::Range;

use crate::mdp::error::PathStep;

/// A literal or any other single character, outside comments and white space.
struct Token {
    first: u8,
    span: Range<usize>,
    /// The number of brackets around it, its own not counted.
    depth: usize,
}

fn tokens(text: &str, within: Range<usize>) -> impl Iterator<Item = Token> {
    let bytes = &text.as_bytes()[..within.end];
    let mut at = within.start;
    let mut depth = 0usize;
    std::iter::from_fn(move || {
        loop {
            let start = at;
            let rest = bytes.get(at..)?;
            let first = *rest.first()?;
            let (length, is_blank) = match rest {
                [b'/', b'/', ..] => {
                    (rest.iter().position(|&b| b == b'\n').unwrap_or(rest.len()), true)
                }
                [b'/', b'*', ..] => (block_comment_length(rest), true),
                [b'"' | b'\'', ..] => (quoted_length(rest), false),
                [b'r', b'"' | b'#', ..] => (raw_string_length(rest), false),
                _ => (1, first.is_ascii_whitespace()),
            };
            at += length;
            if is_blank {
                continue;
            }
            depth = depth.saturating_sub(usize::from(b")]}".contains(&first)));
            let token = Token { first, span: start..at.min(bytes.len()), depth };
            depth += usize::from(b"([{".contains(&first));
            return Some(token);
        }
    })
}

/// RON's block comments nest.
fn block_comment_length(rest: &[u8]) -> usize {
    let mut at = 2;
    let mut open = 1;
    while open > 0 && at < rest.len() {
        (at, open) = match rest[at..] {
            [b'/', b'*', ..] => (at + 2, open + 1),
            [b'*', b'/', ..] => (at + 2, open - 1),
            _ => (at + 1, open),
        };
    }
    at
}

fn quoted_length(rest: &[u8]) -> usize {
    let mut at = 1;
    while at < rest.len() && rest[at] != rest[0] {
        at += if rest[at] == b'\\' { 2 } else { 1 };
    }
    at + 1
}

/// The length of r#"…"#, or of the `r#` that begins a raw identifier.
fn raw_string_length(rest: &[u8]) -> usize {
    let count_hashes = |from: usize| rest[from..].iter().take_while(|&&b| b == b'#').count();
    let hashes = count_hashes(1);
    if rest.get(1 + hashes) != Some(&b'"') {
        return 1 + hashes;
    }
    let closing =
        (2 + hashes..rest.len()).find(|&at| rest[at] == b'"' && count_hashes(at + 1) >= hashes);
    closing.map_or(rest.len(), |at| at + 1 + hashes)
}

/// The first token with more than `limit` brackets around it.
pub(super) fn first_deeper_than(text: &str, limit: usize) -> Option<Range<usize>> {
    tokens(text, 0..text.len()).find(|token| token.depth > limit).map(|token| token.span)
}

/// The comma-separated items inside the last pair of brackets at the top of `value`. The last,
/// because attributes such as `#![enable(…)]` may come first.
fn items(text: &str, value: Range<usize>) -> Vec<Range<usize>> {
    let mut items = Vec::<Range<usize>>::new();
    let mut is_open = false;
    for token in tokens(text, value) {
        match (token.depth, token.first, items.last_mut()) {
            (0, b'(' | b'[' | b'{', _) => (items, is_open) = (Vec::new(), false),
            (0, ..) | (1, b',', _) => is_open = false,
            (.., Some(item)) if is_open => item.end = token.span.end,
            _ => {
                items.push(token.span);
                is_open = true;
            }
        }
    }
    items
}

/// The span of the value at `place`, or of the innermost value on the way there.
pub(super) fn locate(text: &str, place: &[PathStep]) -> Range<usize> {
    let first = tokens(text, 0..text.len()).next().map_or(0, |token| token.span.start);
    let mut span = first..text.len();
    for step in place {
        let mut items = items(text, span.clone()).into_iter();
        let has_name = |item: &Range<usize>, name: &str| {
            let rest = text.get(item.clone()).and_then(|item| item.strip_prefix(name));
            rest.is_some_and(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_'))
        };
        let found = match *step {
            PathStep::Field(name) => items.find(|item| has_name(item, name)),
            PathStep::Index(index) => items.nth(index),
        };
        match found {
            Some(item) => span = item,
            None => break,
        }
    }
    span
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_literals_hide_their_brackets() {
        let text = r##"#![enable(implicit_some)] // rows: [
            T(name: "a\",[", rows_2: [], /* ( /* ] */ , */ tile: ',', rows: [r#"", "#, (x: 1, y: 2.5), 3])"##;
        let at = |place: &[PathStep]| &text[locate(text, place)];
        assert_eq!(
            at(&[PathStep::Field("rows"), PathStep::Index(1), PathStep::Field("y")]),
            "y: 2.5"
        );
        assert_eq!(
            at(&[PathStep::Field("rows"), PathStep::Index(1), PathStep::Field("z")]),
            "(x: 1, y: 2.5)"
        );
        assert_eq!(first_deeper_than(text, 3), None);
        assert_eq!(&text[first_deeper_than(text, 2).unwrap()], "x");
    }
}
