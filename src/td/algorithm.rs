//! A whole learning method: a rule for v with its modifiers, or an agent.

use std::fmt;
use std::panic::AssertUnwindSafe;
use std::str::FromStr;
use std::sync::Arc;

use super::agent::{Agent, AnyAgent, Modifiers, OneStep, RunningAgent, Tables, started};
use super::backup::{Backup, Properties, Sampling, Target};
use super::method::{Custom, Method, MethodKind, OwnFormulas};
use super::{Policy, SpecError};
use crate::td::rows::MAX_TABLES;

/// The learning method.
///
/// It parses from, and prints as, the text that `--algorithm` takes: a built-in such as `q-learning` or `maxmin:2`, or a formula
/// such as `formula:0.7*max(q)+0.3*mean(q)`, and then any modifiers such as `with target:100`. [`spellings`] lists them all.
/// [`from_backup`](Self::from_backup) and [`from_agent`](Self::from_agent) make one of your own type.
///
/// The default is `q-learning`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Algorithm {
    /// Errors are measured from this rule's fixed point. Unless there is an `agent`, or `formulas`, it is also how the learner updates.
    pub(crate) method: Method,
    pub(crate) modifiers: Modifiers,
    /// Nothing says where a learner with these settles, so its `method` is Q-learning, for Q*.
    pub(crate) formulas: Option<Arc<OwnFormulas>>,
    agent: Option<CustomAgent>,
}

#[derive(Clone)]
struct CustomAgent {
    /// `custom:NAME`.
    name: String,
    /// `None` if only the name is known, as in a result that was read from a file.
    code: Option<Arc<AssertUnwindSafe<Box<dyn AnyAgent>>>>,
}

impl Algorithm {
    /// A method that bootstraps by your own rule. It prints as `custom:NAME`.
    ///
    /// A comparison reuses the saved cells of your own type only if its name ends in a version, as `mine@2` does.
    pub fn from_backup(
        name: &str,
        backup: impl Backup + Send + Sync + 'static,
    ) -> Result<Self, SpecError> {
        check_custom(name, backup.tables())?;
        Ok(Self {
            method: Method(MethodKind::Custom(Custom::new(name, backup))),
            ..Self::default()
        })
    }

    /// A method that learns as your own agent does. It is simulated, measured and extrapolated, but has no predicted bias.
    ///
    /// Nothing tells where an agent should settle, so you must say what it `estimates`: its errors are measured from that
    /// method's fixed point, which for `Algorithm::default()` is Q*. It prints as `custom:NAME estimating q-learning`.
    pub fn from_agent(
        name: &str,
        agent: impl Agent + Send + Sync + 'static,
        estimates: &Self,
    ) -> Result<Self, SpecError> {
        let name = check_custom(name, Agent::tables(&agent))?;
        let code: Box<dyn AnyAgent> = Box::new(agent);
        let agent = CustomAgent { name, code: Some(Arc::new(AssertUnwindSafe(code))) };
        Ok(Self { method: estimates.method.clone(), agent: Some(agent), ..Self::default() })
    }

    /// The same method with one more modifier, such as `averaged-greedy`, `target:100`, `replay:1000:4`, `trace:0.8` or
    /// `step max(delta, 0)`. A `state` must come before what reads it.
    pub fn with(mut self, modifier: &str) -> Result<Self, SpecError> {
        let found = format!("{self} with {modifier}");
        let words: Vec<&str> = modifier.split_whitespace().collect();
        if OwnFormulas::is_modifier(modifier.trim_start()) {
            let mut texts = self.formulas.as_ref().map_or(Vec::new(), |own| own.modifiers.clone());
            texts.push(words.join(" "));
            let formulas = OwnFormulas::new(&self.rule().to_string(), Some(self.rule()), &texts)?;
            self.formulas = Some(formulas.into());
            self.method = Method::default();
        } else if self.modifiers.add(modifier)? {
            return Err(SpecError::Combination {
                found,
                reason: "each modifier can be given only once",
            });
        }
        self.checked(found)
    }

    /// For one that has a modifier, and was written as `found`.
    fn checked(self, found: String) -> Result<Self, SpecError> {
        let refusal = if self.has_own_update() {
            Some(
                "modifiers change the update Q += α (r + γ v − Q), and this method has an update of its own",
            )
        } else {
            self.modifiers.refusal(self.rule(), self.formulas.is_some())
        };
        refusal.map_or(Ok(self), |reason| Err(SpecError::Combination { found, reason }))
    }

    /// The rule for v by which it updates.
    pub(crate) fn rule(&self) -> &Method {
        self.formulas.as_ref().map_or(&self.method, |formulas| &formulas.rule)
    }

    /// Whether it has no rule for v that modifiers could go with.
    fn has_own_update(&self) -> bool {
        self.agent.is_some() || matches!(self.rule().0, MethodKind::SpeedyQ(_))
    }

    /// Whether it is a user's own learner, of which nothing is known.
    pub(crate) fn is_agent(&self) -> bool {
        self.agent.is_some() || self.formulas.is_some()
    }

    /// Whether the learner keeps more than its tables and their running average. The theory and the fast engine are then
    /// not for it.
    pub(crate) fn has_own_state(&self) -> bool {
        self.has_own_update() || self.formulas.is_some() || self.modifiers.has_own_state()
    }

    pub(crate) fn is_averaged_greedy(&self) -> bool {
        self.modifiers.is_averaged_greedy()
    }

    /// Whether its fixed point is known to be Q* in every environment.
    pub(crate) fn estimates_q_star(&self, policy: &Policy) -> bool {
        self.method.target(policy) == Target::QStar
    }

    pub(crate) fn is_expected_sarsa(&self) -> bool {
        matches!(self.method.0, MethodKind::ExpectedSarsa(_))
    }

    /// Whether it has one table and v = max Q, in steps or in sweeps, and nothing more.
    pub(crate) fn is_q_learning(&self) -> bool {
        self.method.is_maximum()
            && self.tables() == 1
            && !self.has_own_state()
            && !self.is_averaged_greedy()
    }

    /// Whether it is a user's own code whose name has no version, as `mine@2` has. Nothing then tells whether it has changed.
    pub(crate) fn is_unversioned(&self) -> bool {
        let spelling = self.to_string();
        spelling.split(' ').any(|word| word.starts_with("custom:") && !word.contains('@'))
    }

    /// Whether the code of its rule for v is at hand.
    pub(crate) fn has_rule(&self) -> bool {
        !matches!(&self.rule().0, MethodKind::Custom(custom) if !custom.is_defined())
    }

    /// Whether it names an agent whose code is elsewhere.
    pub(crate) fn is_external(&self) -> bool {
        self.agent.as_ref().is_some_and(|agent| agent.code.is_none())
    }

    /// The learner's number of tables.
    pub(crate) fn tables(&self) -> usize {
        match &self.agent {
            Some(agent) => agent.code.as_ref().map_or(1, |code| code.tables()),
            None => self.rule().tables(),
        }
    }

    pub(crate) fn sampling(&self) -> Sampling {
        match &self.agent {
            Some(CustomAgent { code: Some(code), .. }) if code.needs_next_action() => {
                Sampling::StateAction
            }
            Some(_) => Sampling::State,
            None => self.rule().sampling(),
        }
    }

    /// One learner, which begins with these `tables`.
    pub(crate) fn start<'a>(
        &'a self,
        policy: &'a Policy,
        tables: &Tables<'_>,
    ) -> Box<dyn RunningAgent + 'a> {
        match (&self.agent, &self.method.0) {
            (Some(CustomAgent { code: Some(code), .. }), _) => code.start(tables),
            (None, MethodKind::SpeedyQ(agent)) => started(agent.clone(), tables),
            _ => Box::new(OneStep::new(
                self.rule(),
                self.modifiers,
                self.formulas.as_deref(),
                policy,
                tables,
            )),
        }
    }
}

impl Algorithm {
    /// A formula for v may read the states that follow it, and needs no modifier to read `n`.
    fn of_rule(rule: &str, formulas: &[String]) -> Result<Self, SpecError> {
        if let (Ok(method), []) = (rule.parse(), formulas) {
            return Ok(Self { method, ..Self::default() });
        }
        Ok(Self {
            formulas: Some(OwnFormulas::new(rule, None, formulas)?.into()),
            ..Self::default()
        })
    }
}

/// Returns `custom:NAME`.
fn check_custom(name: &str, tables: usize) -> Result<String, SpecError> {
    let found = format!("custom:{name}").parse::<Method>()?.to_string();
    if !(1..=MAX_TABLES).contains(&tables) {
        return Err(SpecError::Combination { found, reason: "a method has from 1 to 64 tables" });
    }
    Ok(found)
}

impl FromStr for Algorithm {
    type Err = SpecError;

    fn from_str(text: &str) -> Result<Self, SpecError> {
        let words: Vec<&str> = text.split_whitespace().collect();
        let mut parts = words.split(|word| word.eq_ignore_ascii_case("with"));
        let rule = parts.next().unwrap_or_default();
        let modifiers = parts.map(|words| words.join(" "));
        let (formulas, others): (Vec<String>, Vec<String>) =
            modifiers.partition(|text| OwnFormulas::is_modifier(text));
        let mut algorithm = match rule {
            [name, "estimating", method @ ..] if name.starts_with("custom:") => Self {
                agent: Some(CustomAgent { name: name.parse::<Method>()?.to_string(), code: None }),
                method: method.join(" ").parse()?,
                ..Self::default()
            },
            _ => Self::of_rule(&rule.join(" "), &formulas)?,
        };
        if !formulas.is_empty() {
            algorithm = algorithm.checked(words.join(" "))?;
        }
        for modifier in others {
            algorithm = algorithm.with(&modifier)?;
        }
        Ok(algorithm)
    }
}

impl fmt::Display for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let formulas = self.formulas.as_ref().map(ToString::to_string).unwrap_or_default();
        f.pad(&match &self.agent {
            Some(agent) => format!("{} estimating {}", agent.name, self.method),
            None => format!("{}{}{formulas}", self.rule(), self.modifiers),
        })
    }
}

crate::text_form::as_text!(Algorithm);

/// Code cannot be compared, so the name stands for it.
impl PartialEq for CustomAgent {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl fmt::Debug for CustomAgent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// One line of `qbias algorithms`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Spelling {
    /// `method`, `modifier` or `policy`.
    pub kind: &'static str,
    /// How it is written.
    pub example: &'static str,
    /// What it does, with its paper.
    pub rule: &'static str,
}

/// Every method, modifier and policy.
pub fn spellings() -> Vec<Spelling> {
    let mut all = Vec::new();
    for (kind, rules) in
        [("method", Method::rules()), ("modifier", Modifiers::rules()), ("policy", Policy::rules())]
    {
        all.extend(rules.into_iter().map(|(example, rule)| Spelling { kind, example, rule }));
    }
    all
}
