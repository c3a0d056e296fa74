//! From a formula's tree to its steps, with a check of every name and of the kind of every value.

use std::ops::Range;

use super::program::{Instruction, Number, Operand, Program, Reduction, Row, RowStep};
use super::syntax::{Expression, Kind, Mistake, Name, Tree};
use crate::mdp::nearest;
use crate::sa::{Function, Operator};

const ROWS: [&str; 6] = ["q", "others", "q_mean", "q_min", "q_max", "pi"];
const FUNCTIONS: [&str; 11] =
    ["max", "min", "mean", "sum", "logsumexp", "argmax", "argmin", "abs", "exp", "log", "sqrt"];

#[derive(Clone, Copy)]
enum Value {
    Operand(Operand),
    Action(Number),
}

/// What a formula may read, and what it must give.
#[derive(Clone, Copy)]
pub(super) enum Scope<'a> {
    /// v, from the next state's rows in so many tables, and the learner's `own` rows. If it `has_acting`, one more of those
    /// holds what the policy reads.
    Value { tables: usize, own: &'a [&'a str], has_acting: bool },
    /// A row, from a state's `q` and the `own` rows.
    Acting { own: &'a [&'a str] },
    /// A number, from these numbers of one entry.
    Entry { names: &'a [&'a str] },
}

pub(super) fn is_reserved(name: &str) -> bool {
    ROWS.contains(&name) || FUNCTIONS.contains(&name)
}

struct Compiler<'a> {
    scope: Scope<'a>,
    tables: usize,
    steps: Vec<Instruction>,
    rows: usize,
    /// The user's own names, the latest last.
    defined: Vec<(&'a str, Value)>,
}

pub(super) fn compile(tree: &Tree<'_>, scope: Scope<'_>) -> Result<Program, Mistake> {
    let tables = if let Scope::Value { tables, .. } = scope { tables } else { 1 };
    let mut compiler = Compiler { scope, tables, steps: Vec::new(), rows: 0, defined: Vec::new() };
    for (name, expression) in &tree.definitions {
        if is_reserved(name.text) {
            return Err(mistake(
                &name.span,
                format!("`{}` has a meaning already; choose another name", name.text),
            ));
        }
        let value = compiler.value(expression)?;
        compiler.defined.push((name.text, value));
    }
    let value = match (compiler.value(&tree.value)?, scope) {
        (Value::Operand(row @ Operand::Row(_)), Scope::Acting { .. }) => row,
        (other, Scope::Acting { .. }) => {
            return Err(wrong_kind(&tree.value, other, "a row, such as `q + 1/sqrt(n)`"));
        }
        (Value::Operand(number @ Operand::Number(_)), _) => number,
        (other, _) => {
            let needed = "one number for the next state, such as `max(q)` or `q[argmax(q)]`";
            return Err(wrong_kind(&tree.value, other, needed));
        }
    };
    Ok(Program { steps: compiler.steps, rows: compiler.rows, value })
}

fn mistake(span: &Range<usize>, cause: String) -> Mistake {
    Mistake { span: span.clone(), cause }
}

fn wrong_kind(expression: &Expression<'_>, found: Value, needed: &str) -> Mistake {
    let found = match found {
        Value::Operand(Operand::Number(_)) => "a number",
        Value::Operand(Operand::Row(_)) => "a row, with a value for each action",
        Value::Action(_) => "an action",
    };
    mistake(&expression.span, format!("this is {found}, but the formula needs {needed}"))
}

fn unknown(name: &Name<'_>, what: &str, known: &[&str]) -> Mistake {
    let suggestion = nearest(name.text, known.iter().copied())
        .map(|nearest| format!("did you mean `{nearest}`? "));
    let cause = format!(
        "`{}` is unknown; {}the {what} are {}",
        name.text,
        suggestion.unwrap_or_default(),
        known.join(", ")
    );
    mistake(&name.span, cause)
}

impl Compiler<'_> {
    fn value(&mut self, expression: &Expression<'_>) -> Result<Value, Mistake> {
        let operand = match &expression.kind {
            Kind::Name(name) => return self.named(name),
            Kind::Call(name, arguments) => return self.call(name, arguments),
            Kind::Number(number) => Operand::Number(Number::Constant(*number)),
            Kind::Negation(x) => self.apply(Function::Negate, x)?,
            Kind::Operation(operator, operands) => {
                self.combine(*operator, &operands[0], &operands[1])?
            }
            Kind::Index(operands) => {
                let row = self.row(&operands[0])?;
                match self.value(&operands[1])? {
                    Value::Action(action) => {
                        Operand::Number(self.number_step(Instruction::Index { row, action }))
                    }
                    other => {
                        return Err(wrong_kind(
                            &operands[1],
                            other,
                            "an action, such as `argmax(q)`",
                        ));
                    }
                }
            }
        };
        if matches!(operand, Operand::Number(Number::Constant(constant)) if !constant.is_finite()) {
            return Err(mistake(&expression.span, "this is not a finite number".to_owned()));
        }
        Ok(Value::Operand(operand))
    }

    fn operand(&mut self, expression: &Expression<'_>) -> Result<Operand, Mistake> {
        match self.value(expression)? {
            Value::Operand(operand) => Ok(operand),
            other => Err(wrong_kind(
                expression,
                other,
                "a number or a row; an action goes in brackets, as in `q[argmax(q)]`",
            )),
        }
    }

    fn row(&mut self, expression: &Expression<'_>) -> Result<Row, Mistake> {
        match self.value(expression)? {
            Value::Operand(Operand::Row(row)) => Ok(row),
            other if matches!(self.scope, Scope::Entry { .. }) => Err(wrong_kind(
                expression,
                other,
                "a row, and `state` and `step` have none. For the larger of two numbers, write `max(x, y)`",
            )),
            other => Err(wrong_kind(expression, other, "a row, such as `q`")),
        }
    }

    fn named(&mut self, name: &Name<'_>) -> Result<Value, Mistake> {
        if let Some(&(_, value)) =
            self.defined.iter().rev().find(|(defined, _)| *defined == name.text)
        {
            return Ok(value);
        }
        let own = match self.scope {
            Scope::Value { own, .. } | Scope::Acting { own } => own,
            Scope::Entry { names } => return self.of_entry(name, names),
        };
        if let Some(index) = own.iter().position(|&own| own == name.text) {
            return Ok(Value::Operand(Operand::Row(Row::Own(index))));
        }
        let row = match name.text {
            "q" => Row::Q,
            "others" | "q_mean" | "q_min" | "q_max" | "pi"
                if matches!(self.scope, Scope::Acting { .. }) =>
            {
                return Err(unknown(name, "names in `acting`", &[&["q"], own].concat()));
            }
            "pi" if matches!(self.scope, Scope::Value { has_acting: true, .. }) => {
                self.row_step(RowStep::Policy(Row::Own(own.len())))
            }
            "q_mean" | "q_min" | "q_max" if self.tables == 1 => Row::Q,
            "others" if self.tables == 1 => {
                return Err(mistake(
                    &name.span,
                    "`others` needs several tables; begin with `formula:2:` for two".to_owned(),
                ));
            }
            "others" => self.row_step(RowStep::MeanOfOtherTables),
            "q_mean" => self.row_step(RowStep::MeanOfTables),
            "q_min" => self.row_step(RowStep::MinOfTables),
            "q_max" => self.row_step(RowStep::MaxOfTables),
            "pi" => {
                let seen =
                    if self.tables == 1 { Row::Q } else { self.row_step(RowStep::MeanOfTables) };
                self.row_step(RowStep::Policy(seen))
            }
            function if FUNCTIONS.contains(&function) => {
                return Err(mistake(
                    &name.span,
                    format!("`{function}` is a function; write `{function}(q)`, for example"),
                ));
            }
            _ => {
                let defined = self.defined.iter().map(|&(name, _)| name);
                let known: Vec<&str> =
                    ROWS.into_iter().chain(own.iter().copied()).chain(defined).collect();
                return Err(unknown(name, "names", &known));
            }
        };
        Ok(Value::Operand(Operand::Row(row)))
    }

    fn of_entry(&mut self, name: &Name<'_>, names: &[&str]) -> Result<Value, Mistake> {
        let input = names.iter().position(|&own| own == name.text);
        let input = input.ok_or_else(|| unknown(name, "names", names))?;
        let step = self.steps.iter().position(|&step| step == Instruction::Input(input));
        let number = step.map(|step| Number::OfStep(step, 1.0));
        let number = number.unwrap_or_else(|| self.number_step(Instruction::Input(input)));
        Ok(Value::Operand(Operand::Number(number)))
    }

    fn call(&mut self, name: &Name<'_>, arguments: &[Expression<'_>]) -> Result<Value, Mistake> {
        let operand = match (name.text, arguments) {
            ("argmax" | "argmin", [row]) => {
                let row = self.row(row)?;
                let step = if name.text == "argmax" {
                    Instruction::Argmax(row)
                } else {
                    Instruction::Argmin(row)
                };
                return Ok(Value::Action(self.number_step(step)));
            }
            ("max", [row]) => self.reduce(Reduction::Max, row)?,
            ("min", [row]) => self.reduce(Reduction::Min, row)?,
            ("mean", [row]) => self.reduce(Reduction::Mean, row)?,
            ("sum", [row]) => self.reduce(Reduction::Sum, row)?,
            ("logsumexp", [row]) => self.reduce(Reduction::LogSumExp, row)?,
            ("max", [x, y]) => self.combine(Operator::Max, x, y)?,
            ("min", [x, y]) => self.combine(Operator::Min, x, y)?,
            ("abs", [x]) => self.apply(Function::Abs, x)?,
            ("exp", [x]) => self.apply(Function::Exp, x)?,
            ("log", [x]) => self.apply(Function::Log, x)?,
            ("sqrt", [x]) => self.apply(Function::Sqrt, x)?,
            (function, _) if FUNCTIONS.contains(&function) => {
                let takes = if matches!(function, "max" | "min") {
                    "one row or two values"
                } else {
                    "one argument"
                };
                return Err(mistake(
                    &name.span,
                    format!("`{function}` takes {takes}, not {}", arguments.len()),
                ));
            }
            _ => return Err(unknown(name, "functions", &FUNCTIONS)),
        };
        Ok(Value::Operand(operand))
    }

    fn reduce(&mut self, reduction: Reduction, row: &Expression<'_>) -> Result<Operand, Mistake> {
        let row = self.row(row)?;
        Ok(Operand::Number(self.number_step(Instruction::Reduce(reduction, row))))
    }

    fn apply(&mut self, function: Function, x: &Expression<'_>) -> Result<Operand, Mistake> {
        let x = self.operand(x)?;
        Ok(self.applied(function, x))
    }

    fn applied(&mut self, function: Function, x: Operand) -> Operand {
        match x {
            Operand::Number(Number::Constant(x)) => {
                Operand::Number(Number::Constant(function.of(x)))
            }
            Operand::Number(x) => {
                Operand::Number(self.number_step(Instruction::Apply(function, x)))
            }
            Operand::Row(x) => Operand::Row(self.row_step(RowStep::Apply(function, x))),
        }
    }

    fn combine(
        &mut self,
        operator: Operator,
        x: &Expression<'_>,
        y: &Expression<'_>,
    ) -> Result<Operand, Mistake> {
        Ok(match (self.operand(x)?, self.operand(y)?) {
            (x, Operand::Number(Number::Constant(y))) if operator == Operator::Power => {
                self.applied(Function::Power(y), x)
            }
            (Operand::Number(Number::Constant(x)), Operand::Number(Number::Constant(y))) => {
                Operand::Number(Number::Constant(operator.of(x, y)))
            }
            // A factor of 0 or ∞ could give a NaN, which only a step would notice.
            (
                Operand::Number(Number::Constant(factor)),
                Operand::Number(Number::OfStep(step, 1.0)),
            )
            | (
                Operand::Number(Number::OfStep(step, 1.0)),
                Operand::Number(Number::Constant(factor)),
            ) if operator == Operator::Multiply && factor.is_normal() => {
                Operand::Number(Number::OfStep(step, factor))
            }
            (Operand::Number(x), Operand::Number(y)) => {
                Operand::Number(self.number_step(Instruction::Combine(operator, x, y)))
            }
            (x, y) => Operand::Row(self.row_step(RowStep::Combine(operator, x, y))),
        })
    }

    fn number_step(&mut self, step: Instruction) -> Number {
        self.steps.push(step);
        Number::OfStep(self.steps.len() - 1, 1.0)
    }

    fn row_step(&mut self, step: RowStep) -> Row {
        self.steps.push(Instruction::Row(step));
        self.rows += 1;
        Row::Computed(self.rows - 1)
    }
}
