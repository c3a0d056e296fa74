//! The modifiers that are formulas: `with state NAME = EXPR`, `with step EXPR` and `with acting EXPR`.
//!
//! An update finds δ, counts the visit, assigns the states in their order, and then does Q += α · step.

use std::fmt;

use super::compile::{Scope, compile, is_reserved};
use super::program::{Instruction, Program, RowStep};
use super::syntax::{Kind, Tree, parse};
use super::{EntryFormula, Formula, compiled, shown};
use crate::td::method::{Method, MethodKind};
use crate::td::{Backup, NextState, Properties, SpecError};

/// Adam has two. Each takes a number for every entry of every learner.
const MAX_STATES: usize = 16;
/// An update's inputs are q, n and the states, which an entry keeps, and then these.
const OF_UPDATE: [&str; 3] = ["delta", "reward", "alpha"];
pub(crate) const FIRST_STATE: usize = 2;
/// An infinite bonus, as `1/sqrt(n)` gives at first, is cut to this, which a softmax can take. No value is as large.
const LARGEST_ACTING: f64 = 1e120;

#[derive(Clone, Debug)]
pub(crate) struct OwnFormulas {
    /// The rule for v, as it prints.
    pub rule: Method,
    /// v, if it is a formula.
    value: Option<Program>,
    /// As they were written, the states first.
    pub modifiers: Vec<String>,
    pub states: Vec<EntryFormula>,
    /// Without one, it is δ.
    pub step: Option<EntryFormula>,
    acting: Option<Program>,
    /// If v and the acting values can be kept entry by entry.
    pub by_entry: Option<ByEntry>,
}

/// Formulas of an entry's q, n and states. `None` stands for q itself.
#[derive(Clone, Debug)]
pub(crate) struct ByEntry {
    /// v is the largest of these over the actions.
    pub maximised: Option<EntryFormula>,
    pub acting: Option<EntryFormula>,
}

/// A modifier's first word in lower case, and the byte at which the rest begins.
fn keyword(modifier: &str) -> (String, usize) {
    let rest = modifier.trim_start_matches(char::is_alphanumeric);
    let word = modifier[..modifier.len() - rest.len()].to_lowercase();
    (word, modifier.len() - rest.trim_start_matches([' ', ':']).len())
}

/// A state's name, and the byte at which its formula begins.
fn state_name<'a>(modifier: &'a str, earlier: &[&str]) -> Result<(&'a str, usize), SpecError> {
    let start = keyword(modifier).1;
    let Some((name, formula)) = modifier[start..].split_once('=') else {
        let cause = "a state needs a name and `=`, as in `state m = 0.8*m + 0.2*delta`";
        return Err(shown("modifier", modifier, start..modifier.len(), cause));
    };
    let name = name.trim_end();
    let cause = if !parse(name)
        .is_ok_and(|tree| matches!(tree.value.kind, Kind::Name(own) if own.text == name))
    {
        "a state's name is a letter, and then letters, digits or `_`".to_owned()
    } else if is_reserved(name) || OF_UPDATE.contains(&name) || earlier.contains(&name) {
        format!("`{name}` has a meaning already; choose another name")
    } else if earlier.len() == FIRST_STATE + MAX_STATES {
        format!("a method may have up to {MAX_STATES} states")
    } else {
        return Ok((name, modifier.len() - formula.trim_start().len()));
    };
    Err(shown("modifier", modifier, start..start + name.len(), &cause))
}

/// The `text` as a formula of an entry's `names`, or what is inside its `max(…)`. `None` if it needs whole rows.
fn by_entry(text: &str, is_maximised: bool, names: &[&str]) -> Option<EntryFormula> {
    let Tree { definitions, mut value } = parse(text).ok()?;
    if is_maximised {
        value = match value.kind {
            Kind::Call(name, mut arguments) if name.text == "max" && arguments.len() == 1 => {
                arguments.pop()?
            }
            _ => return None,
        };
    }
    compile(&Tree { definitions, value }, Scope::Entry { names }).ok().map(EntryFormula)
}

impl OwnFormulas {
    /// An example of each modifier, and what it does.
    pub const RULES: [(&'static str, &'static str); 3] = [
        (
            "state m = m/2 + delta",
            "one more number for each entry, 0 at first, which each of its updates sets to this formula",
        ),
        ("step max(delta, 0)", "Q += α times this formula, in place of α δ"),
        ("acting q + 1/sqrt(n)", "the policy reads this formula's row, in place of q"),
    ];

    pub fn is_modifier(text: &str) -> bool {
        ["state", "step", "acting"].contains(&keyword(text).0.as_str())
    }

    /// `rule` is the spelling of the rule for v. A user's own type has its `code`.
    pub fn new(rule: &str, code: Option<&Method>, modifiers: &[String]) -> Result<Self, SpecError> {
        let with_keyword = |wanted: &str| -> Vec<&String> {
            modifiers.iter().filter(|modifier| keyword(modifier).0 == wanted).collect()
        };
        let [states, steps, actings] = ["state", "step", "acting"].map(with_keyword);
        if let Some(&second) = steps.get(1).or(actings.get(1)) {
            let reason = "`step` and `acting` can be given only once";
            return Err(SpecError::Combination { found: format!("{rule} with {second}"), reason });
        }
        let mut kept = vec!["q", "n"];
        let mut starts = Vec::new();
        for state in &states {
            let (name, start) = state_name(state, &kept)?;
            kept.push(name);
            starts.push(start);
        }
        let own = &kept[1..];
        let names = &[&kept[..], &OF_UPDATE].concat();
        let of_update = |modifier: &str, start: usize| {
            compiled("modifier", modifier, start, Scope::Entry { names }).map(EntryFormula)
        };
        let acting = actings
            .first()
            .map(|text| compiled("modifier", text, keyword(text).1, Scope::Acting { own }));
        let has_acting = acting.is_some();

        let rule = match (rule.split_once(':'), code) {
            (Some((name, argument)), _) if name.trim().eq_ignore_ascii_case("formula") => Method(
                MethodKind::Formula(Formula::with_own_rows(argument.trim(), own, has_acting)?),
            ),
            (_, Some(code)) => code.clone(),
            (_, None) => rule.parse()?,
        };
        let value = match &rule.0 {
            MethodKind::Formula(formula) => Some(formula.program.clone()),
            MethodKind::ExpectedSarsa(_) if has_acting => {
                Some(Formula::with_own_rows("sum(pi*q)", own, true)?.program)
            }
            _ => None,
        };
        let maximised = match &rule.0 {
            MethodKind::Formula(formula) => by_entry(&formula.text, true, &kept).map(Some),
            _ => rule.is_maximum().then_some(None),
        };
        let acting_by_entry = match actings.first() {
            Some(text) => by_entry(&text[keyword(text).1..], false, &kept).map(Some),
            None => Some(None),
        };
        Ok(Self {
            states: states
                .iter()
                .zip(starts)
                .map(|(text, start)| of_update(text, start))
                .collect::<Result<_, _>>()?,
            step: steps.first().map(|text| of_update(text, keyword(text).1)).transpose()?,
            acting: acting.transpose()?,
            by_entry: maximised
                .zip(acting_by_entry)
                .map(|(maximised, acting)| ByEntry { maximised, acting }),
            modifiers: [states, steps, actings].concat().into_iter().cloned().collect(),
            rule,
            value,
        })
    }

    /// The numbers that an entry keeps: q, n and the states. In an update's inputs, δ, the reward and α follow them.
    pub fn kept(&self) -> usize {
        FIRST_STATE + self.states.len()
    }

    pub fn inputs(&self) -> usize {
        self.kept() + OF_UPDATE.len()
    }

    /// The room that any of the formulas of an entry needs.
    pub fn room(&self) -> usize {
        let by_entry = self.by_entry.iter().flat_map(|own| [&own.maximised, &own.acting]).flatten();
        self.states
            .iter()
            .chain(&self.step)
            .chain(by_entry)
            .map(EntryFormula::steps)
            .max()
            .unwrap_or(0)
    }

    /// Counts the visit and assigns the states in the `inputs` of `N` learners, and gives their changes of Q. That is NaN where a
    /// state is not finite.
    #[inline(always)]
    pub fn update<const N: usize>(
        &self,
        inputs: &mut [[f64; N]],
        room: &mut [[f64; N]],
    ) -> [f64; N] {
        let mut alpha = inputs[self.kept() + 2];
        for count in &mut inputs[1] {
            *count += 1.0;
        }
        for (place, formula) in (FIRST_STATE..).zip(&self.states) {
            let state = formula.evaluate(inputs, room);
            for i in 0..N {
                alpha[i] = if state[i].is_finite() { alpha[i] } else { f64::NAN };
            }
            inputs[place] = state;
        }
        let mut change = match &self.step {
            Some(formula) => formula.evaluate(inputs, room),
            None => inputs[self.kept()],
        };
        for i in 0..N {
            change[i] *= alpha[i];
        }
        change
    }

    pub fn has_acting(&self) -> bool {
        self.acting.is_some()
    }

    /// Whether v reads the policy's probabilities, and so needs the acting values as its last own row.
    pub fn value_reads_acting(&self) -> bool {
        let reads_policy =
            |step: &Instruction| matches!(step, Instruction::Row(RowStep::Policy(_)));
        self.has_acting() && self.value.iter().any(|program| program.steps.iter().any(reads_policy))
    }

    /// v. The `own` rows are n and the states.
    pub fn value(&self, next: NextState<'_, f64>, own: &[f64]) -> f64 {
        match &self.value {
            Some(program) => program.evaluate(next, own),
            None => self.rule.value(next),
        }
    }

    /// Writes the `row` that the policy reads, if that is a formula. `state` has q as its one table.
    pub fn acting_row(&self, state: NextState<'_, f64>, own: &[f64], row: &mut [f64]) {
        if let Some(program) = &self.acting {
            program.evaluate_row(state, own, row);
            for value in row {
                *value = Self::bounded(*value);
            }
        }
    }

    /// An acting value as the policy reads it. NaN stays.
    #[inline(always)]
    pub fn bounded(acting: f64) -> f64 {
        acting.clamp(-LARGEST_ACTING, LARGEST_ACTING)
    }
}

/// The programs follow from the texts.
impl PartialEq for OwnFormulas {
    fn eq(&self, other: &Self) -> bool {
        self.rule == other.rule && self.modifiers == other.modifiers
    }
}

/// Each modifier, with ` with ` before it.
impl fmt::Display for OwnFormulas {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.modifiers.iter().try_for_each(|modifier| write!(f, " with {modifier}"))
    }
}
