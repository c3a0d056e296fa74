//! Methods and policies by name, as `name` or `name:argument`.

use crate::mdp::{MAX_MAGNITUDE, nearest};
use crate::td::rows::MAX_TABLES;

/// A method or a policy that does not exist, or has a wrong argument.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SpecError {
    /// Nothing has this name.
    #[error("{found:?} is unknown; {}the choices are {}", suggestion.as_ref().map(|name| format!("did you mean `{name}`? ")).unwrap_or_default(), forms.join(", "))]
    Unknown {
        /// The name that was given.
        found: String,
        /// The nearest known name.
        suggestion: Option<String>,
        /// An example of each choice.
        forms: &'static [&'static str],
    },
    /// The argument is missing, superfluous or out of range.
    #[error("{found:?} is not valid: it takes {expected}, as in `{example}`")]
    Argument {
        /// The whole text that was given.
        found: String,
        /// What the argument must be.
        expected: &'static str,
        /// A valid spelling.
        example: &'static str,
    },
    /// A formula has a mistake. It prints with its place.
    #[error("{0}")]
    Formula(String),
    /// The parts are valid, but do not go together.
    #[error("{found:?} is not possible: {reason}")]
    #[non_exhaustive]
    Combination {
        /// The whole text that was given.
        found: String,
        /// Why not.
        reason: &'static str,
    },
}

/// How one method or policy is written.
pub(crate) trait Spec: Sized {
    /// A valid spelling; the part before any colon is the name.
    const EXAMPLE: &'static str;
    /// What it does, in one line, with its paper.
    const RULE: &'static str;
    /// What must follow the colon.
    const ARGUMENT: &'static str = "no argument";

    fn parse(argument: Option<&str>) -> Option<Self>;

    /// Why `parse` failed, if there is more to say than `ARGUMENT` does.
    fn explain(_argument: Option<&str>) -> Option<SpecError> {
        None
    }

    /// The text after the colon that parses to `self`.
    fn argument(&self) -> Option<String> {
        None
    }

    fn spelling(&self) -> String {
        let name = name_in(Self::EXAMPLE);
        self.argument().map_or_else(|| name.to_owned(), |argument| format!("{name}:{argument}"))
    }
}

fn name_in(text: &str) -> &str {
    text.split(':').next().unwrap_or_default().trim()
}

/// `None` if the text names something else.
pub(super) fn parse_as<S: Spec>(text: &str) -> Option<Result<S, SpecError>> {
    let invalid = || SpecError::Argument {
        found: text.to_owned(),
        expected: S::ARGUMENT,
        example: S::EXAMPLE,
    };
    let argument = text.split_once(':').map(|(_, argument)| argument.trim());
    name_in(text)
        .eq_ignore_ascii_case(name_in(S::EXAMPLE))
        .then(|| S::parse(argument).ok_or_else(|| S::explain(argument).unwrap_or_else(invalid)))
}

pub(super) fn unknown(text: &str, forms: &'static [&'static str]) -> SpecError {
    let suggestion = nearest(name_in(text), forms.iter().map(|form| name_in(form)));
    SpecError::Unknown { found: name_in(text).to_owned(), suggestion, forms }
}

/// A positive number that is safe to multiply and divide values by.
pub(super) fn temperature(argument: Option<&str>) -> Option<f64> {
    argument?.parse().ok().filter(|t: &f64| (1.0 / MAX_MAGNITUDE..=MAX_MAGNITUDE).contains(t))
}

/// A number of tables from `least` on.
pub(super) fn table_count(argument: Option<&str>, least: usize) -> Option<usize> {
    argument?.parse().ok().filter(|tables| (least..=MAX_TABLES).contains(tables))
}

/// A whole number from 1 to `most`, which may be written as `1e4`.
pub(super) fn count(text: &str, most: u64) -> Option<u64> {
    let number: f64 = text.trim().parse().ok()?;
    (number.fract() == 0.0 && (1.0..=most as f64).contains(&number)).then_some(number as u64)
}

/// Declares the modules of a family, and gives its public wrapper parsing, printing and the
/// macro `$dispatch!(wrapper, member => expression)`, which compiles the expression for each
/// member so that hot loops hold no dynamic calls. `$d` must be `$`, for the inner macro's use.
macro_rules! register {
    ($d:tt $wrapper:ident, $kind:ident, $dispatch:ident; $($module:ident::$member:ident,)+) => {
        $(mod $module;)+

        #[derive(Clone, Debug, PartialEq)]
        pub(crate) enum $kind {
            $($member($module::$member),)+
        }

        macro_rules! $dispatch {
            ($d wrapper:expr, $d name:ident => $d body:expr) => {
                match &$d wrapper.0 {
                    $($crate::td::registry::kinds::$kind::$member($d name) => $d body,)+
                }
            };
        }
        #[allow(unused_imports)]
        pub(crate) use $dispatch;

        impl $wrapper {
            /// An example of each member, and what it does.
            pub(crate) fn rules() -> Vec<(&'static str, &'static str)> {
                use $crate::td::registry::Spec;
                vec![$(($module::$member::EXAMPLE, $module::$member::RULE)),+]
            }
        }

        impl std::str::FromStr for $wrapper {
            type Err = $crate::td::SpecError;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                use $crate::td::registry::{Spec, parse_as, unknown};
                $(if let Some(parsed) = parse_as(text) {
                    return parsed.map(|member| Self($kind::$member(member)));
                })+
                Err(unknown(text, &[$($module::$member::EXAMPLE),+]))
            }
        }

        impl std::fmt::Display for $wrapper {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(&$dispatch!(self, member => $crate::td::registry::Spec::spelling(member)))
            }
        }

        $crate::text_form::as_text!($wrapper);
    };
}
pub(super) use register;

/// One path to the enums that [`register`] declares, for the macros that it declares with them.
pub(crate) mod kinds {
    pub(crate) use crate::td::method::MethodKind;
    pub(crate) use crate::td::policy::PolicyKind;
}
