//! The environments of `envs/`, built into the library under their file names.

/// An environment that [`Mdp::load`](super::Mdp::load) finds by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Builtin {
    /// The name.
    pub name: &'static str,
    /// The RON file.
    pub source: &'static str,
}

impl Builtin {
    /// One line on what it is: the file's first comment.
    pub fn summary(&self) -> &'static str {
        self.source.lines().next().unwrap_or_default().trim_start_matches('/').trim()
    }
}

macro_rules! from_envs {
    ($($name:literal),+ $(,)?) => {
        &[$(Builtin { name: $name, source: include_str!(concat!("../../envs/", $name, ".ron")) }),+]
    };
}

/// All built-in environments, from the simplest on.
pub fn builtins() -> &'static [Builtin] {
    from_envs![
        "machine",
        "ladder",
        "twins",
        "sutton-barto-6-7",
        "maxmin-positive",
        "maxmin-negative",
        "noisy-bandit",
        "van-hasselt-3x3",
        "river-swim",
        "garnet",
        "frozen-lake-4x4",
        "frozen-lake-8x8",
        "cliff-walking",
        "cliff-walking-slippery",
        "taxi",
        "taxi-rainy",
        "boyan-chain",
        "diverging",
    ]
}
