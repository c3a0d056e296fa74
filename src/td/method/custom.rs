//! A [`Backup`] from a user's own program.

use std::any::Any;
use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use num_dual::{Dual2_64, Dual64};

use crate::sa::Scalar;
use crate::td::NextState;
use crate::td::backup::{Backup, Properties};
use crate::td::registry::Spec;

type Rule<T> = Box<dyn Fn(NextState<'_, T>) -> T + Send + Sync>;

#[derive(Clone)]
pub(crate) struct Custom {
    name: String,
    tables: usize,
    /// A [`Rule`] for each kind of number that the library computes with, since a generic function cannot be stored. Empty if
    /// only the name is known, as in a result that was read from a file.
    rules: Arc<AssertUnwindSafe<Vec<Box<dyn Any + Send + Sync>>>>,
}

impl Custom {
    pub fn new<B: Backup + Send + Sync + 'static>(name: &str, backup: B) -> Self {
        fn rule<T: Scalar>(
            backup: Arc<impl Backup + Send + Sync + 'static>,
        ) -> Box<dyn Any + Send + Sync> {
            let rule: Rule<T> = Box::new(move |next| backup.value(next));
            Box::new(rule)
        }
        let tables = backup.tables();
        let backup = Arc::new(backup);
        let rules = vec![
            rule::<f64>(backup.clone()),
            rule::<Dual64>(backup.clone()),
            rule::<Dual2_64>(backup),
        ];
        Self { name: name.to_owned(), tables, rules: Arc::new(AssertUnwindSafe(rules)) }
    }

    pub fn is_defined(&self) -> bool {
        !self.rules.is_empty()
    }
}

impl Backup for Custom {
    fn value<T: Scalar>(&self, next: NextState<'_, T>) -> T {
        match self.rules.iter().find_map(|rule| rule.downcast_ref::<Rule<T>>()) {
            Some(rule) => rule(next),
            None => T::from(f64::NAN),
        }
    }

    fn tables(&self) -> usize {
        self.tables
    }
}

impl Properties for Custom {}

impl Spec for Custom {
    const EXAMPLE: &'static str = "custom:NAME";
    const RULE: &'static str =
        "a type of your own in Rust, or a function in Python; only that program can run it";
    const ARGUMENT: &'static str = "a name of one word";

    fn parse(argument: Option<&str>) -> Option<Self> {
        let name = argument.filter(|name| {
            !name.is_empty() && !name.contains(|c: char| c.is_whitespace() || c.is_control())
        })?;
        Some(Self { name: name.to_owned(), tables: 1, rules: Arc::default() })
    }

    fn argument(&self) -> Option<String> {
        Some(self.name.clone())
    }
}

/// Code cannot be compared, so the name stands for it.
impl PartialEq for Custom {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl fmt::Debug for Custom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelling())
    }
}
