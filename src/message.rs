//! Text for people that names options. Each front end spells those in its own way.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Text with references to options. It prints with the flags of the command line.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "Saved")]
pub struct Message(Vec<Part>);

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Part {
    Text(String),
    /// An option of reading a file, with a value unless that is null.
    Option(String, Value),
    /// New values for the options of a run.
    Changes(Map<String, Value>),
    /// The same for the fields of an experiment or a struct, which have no flags.
    Fields(Map<String, Value>),
}

/// A saved model may have plain text.
#[derive(Deserialize)]
#[serde(untagged)]
enum Saved {
    Parts(Vec<Part>),
    Text(String),
}

/// Where the reader sets options.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// `--burn-in 2e6`
    Flags,
    /// `options.burn_in = Some(2000000)`
    Rust,
    /// `burn_in=2e6`
    Python,
}

/// Joins texts, [`option`]s and other messages.
macro_rules! message {
    ($($part:expr),+ $(,)?) => { $crate::message::Message::default()$(.then($part))+ };
}
pub(crate) use message;

pub(crate) fn option(name: &str) -> Message {
    option_with(name, Value::Null)
}

pub(crate) fn option_with(name: &str, value: impl Into<Value>) -> Message {
    Message(vec![Part::Option(name.to_owned(), value.into())])
}

impl Message {
    pub(crate) fn changes(options: Map<String, Value>) -> Self {
        Self(vec![Part::Changes(options)])
    }

    pub(crate) fn then(mut self, next: impl Into<Self>) -> Self {
        self.0.extend(next.into().0);
        self
    }

    /// Whether it reads the same in every dialect.
    pub(crate) fn is_plain(&self) -> bool {
        self.0.iter().all(|part| matches!(part, Part::Text(_)))
    }

    /// The same with its changes as fields, after an `edit` of each.
    pub(crate) fn as_fields(&self, edit: impl Fn(&mut Map<String, Value>)) -> Self {
        let mut parts = self.0.clone();
        for part in &mut parts {
            if let Part::Changes(options) = part {
                edit(options);
                *part = Part::Fields(std::mem::take(options));
            }
        }
        Self(parts)
    }

    /// The text, with the options as they are typed there.
    pub fn render(&self, dialect: Dialect) -> String {
        let join = |options: &Map<String, Value>, spell: fn(&str, &Value) -> String, between| {
            options.iter().map(|(name, value)| spell(name, value)).collect::<Vec<_>>().join(between)
        };
        let render = |part: &Part| match (part, dialect) {
            (Part::Text(text), _) => text.clone(),
            (Part::Option(name, value), Dialect::Python) => keyword(name, value),
            (Part::Option(name, value), _) => flag(name, value),
            (Part::Changes(options) | Part::Fields(options), Dialect::Python) => {
                join(options, keyword, ", ")
            }
            (Part::Changes(options), Dialect::Flags) => join(options, flag, " "),
            (Part::Changes(options), Dialect::Rust) => {
                format!("`{}`", join(options, statement, "; "))
            }
            (Part::Fields(options), _) => join(options, field, ", "),
        };
        self.0.iter().map(render).collect()
    }
}

/// The flag that sets an option, quoted for a shell where that is needed.
pub(crate) fn flag(name: &str, value: &Value) -> String {
    let name = name.replace('_', "-");
    match value {
        Value::Null => format!("--{name}"),
        Value::String(text) => format!("--{name} {}", shell_word(text)),
        _ => format!("--{name} {}", literal(value).replace(['[', ']', ' '], "")),
    }
}

/// Quoted for a POSIX shell, unless it is plain. What a terminal would act on is spelt out.
pub(crate) fn shell_word(text: &str) -> String {
    let is_plain =
        !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "-_./:,=+@".contains(c));
    let quoted = |c: char| match c {
        '\'' => r"'\''".to_owned(),
        _ if c.is_control() => c.escape_debug().to_string(),
        _ => c.to_string(),
    };
    if is_plain {
        text.to_owned()
    } else {
        format!("'{}'", text.chars().map(quoted).collect::<String>())
    }
}

fn keyword(name: &str, value: &Value) -> String {
    if value.is_null() { format!("`{name}=`") } else { format!("{name}={}", literal(value)) }
}

fn field(name: &str, value: &Value) -> String {
    format!("`{name}: {}`", literal(value))
}

fn statement(name: &str, value: &Value) -> String {
    match (name, value) {
        ("discount", _) => format!("mdp = mdp.with_discount({value})?"),
        ("replicas", _) => format!("options.replicas = {value}"),
        ("init", Value::Number(_)) => format!("options.init = Init::Constant({value})"),
        (_, Value::String(_)) => format!("options.{name} = {value}.parse()?"),
        (_, Value::Array(_)) => format!("options.{name} = vec!{value}.into()"),
        _ => format!("options.{name} = Some({value})"),
    }
}

/// As RON and Python both take it. A round number is in its short form.
fn literal(value: &Value) -> String {
    match (value, value.as_f64()) {
        (Value::Array(items), _) => {
            format!("[{}]", items.iter().map(literal).collect::<Vec<_>>().join(", "))
        }
        (_, Some(number)) if rounded(number) == number && number.abs() < 1e20 => two_digits(number),
        _ => value.to_string(),
    }
}

/// Two significant digits, in a form that the command line takes back.
pub(crate) fn two_digits(x: f64) -> String {
    let scientific = format!("{x:.1e}");
    match scientific.parse::<f64>() {
        Ok(rounded) if rounded == 0.0 || (1e-4..1e5).contains(&rounded.abs()) => {
            rounded.to_string()
        }
        _ => scientific.replace(".0e", "e"),
    }
}

/// The number that [`two_digits`] shows.
pub(crate) fn rounded(x: f64) -> f64 {
    two_digits(x).parse().unwrap_or(x)
}

impl<T: AsRef<str>> From<T> for Message {
    fn from(text: T) -> Self {
        Self(vec![Part::Text(text.as_ref().to_owned())])
    }
}

impl From<Saved> for Message {
    fn from(saved: Saved) -> Self {
        match saved {
            Saved::Parts(parts) => Self(parts),
            Saved::Text(text) => text.into(),
        }
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(Dialect::Flags))
    }
}
