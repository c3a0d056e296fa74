//! A [`Prediction`] as text.

use std::fmt;

use super::table::{entry_name, select, text, write_selection, write_table};
use crate::linalg::l2_norm;
use crate::report::number::{optional, or_missing, significant, value, with_uncertainty};
use crate::study::{Explanation, PredictedLevel, Prediction, Setting, Target, counted};
use crate::td::Sampling;

/// A closure is solved to a few parts in a thousand, so a cause that is so many times smaller than the bias is shown as 0.
const VISIBLE: f64 = 200.0;

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, γ = {}: {}", text(&self.env), self.discount, self.algorithm)?;
        if self.algorithm.sampling() != Sampling::Sweep {
            write!(f, " under {}", text(&self.policy.to_string()))?;
        }
        self.time_limit.map_or(Ok(()), |limit| write!(f, ", episodes cut off after {limit} steps"))
    }
}

impl Target {
    /// What to call the fixed point.
    pub(in crate::report) fn name(&self) -> &'static str {
        if self.distance == 0.0 { "Q*" } else { "fixed point" }
    }

    pub(in crate::report) fn in_words(&self) -> &'static str {
        if self.distance == 0.0 { "Q*" } else { "the method's fixed point" }
    }

    pub(in crate::report) fn write_distance(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.distance == 0.0 {
            return Ok(());
        }
        writeln!(
            f,
            "Bias is taken from the method's own fixed point, which is {} from Q* in L2 norm.",
            significant(self.distance, 4)
        )
    }
}

/// One element of a vector that may be missing as a whole.
pub(in crate::report) fn element(vector: &Option<Vec<Option<f64>>>, entry: usize) -> Option<f64> {
    vector.as_ref()?[entry]
}

impl fmt::Display for Prediction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.options)?;
        self.target.write_distance(f)?;
        writeln!(f)?;
        let shown = select(f, self.entries.len(), |a, b| self.worse_first(a, b));
        write_table(
            f,
            2,
            &self.entry_header().each_ref().map(String::as_str),
            shown.iter().map(|&entry| self.entry_row(entry)),
        )?;
        write_selection(
            f,
            shown.len(),
            self.entries.len(),
            if self.levels[0].bias.is_some() { "the largest bias" } else { "the largest values" },
        )?;
        if self.levels.iter().all(|level| level.bias.is_none()) {
            return writeln!(f, "\nThe theory gives no bias here; the warnings say why.");
        }
        writeln!(f, "\nL2 norm of the predicted bias, and of its parts by cause")?;
        write_table(f, 4, &Self::LEVEL_HEADER, self.levels.iter().map(Self::level_row))?;
        self.write_limit(f)
    }
}

impl Explanation {
    /// One entry of the predicted `bias`, with its uncertainty.
    pub(in crate::report) fn shown_bias(
        &self,
        bias: &Option<Vec<Option<f64>>>,
        entry: usize,
    ) -> String {
        with_uncertainty(element(bias, entry), element(&self.uncertainty, entry))
    }

    /// The L2 `norm` of the predicted bias, with that of the uncertainties of the same `entries`.
    pub(in crate::report) fn shown_norm(
        &self,
        norm: Option<f64>,
        entries: impl IntoIterator<Item = usize>,
    ) -> String {
        let uncertainties =
            entries.into_iter().filter_map(|entry| element(&self.uncertainty, entry));
        with_uncertainty(norm, Some(l2_norm(uncertainties)))
    }
}

impl PredictedLevel {
    /// The norms of the parts by cause. One that is too small to show in the total is what the iteration left, and counts as 0.
    pub(in crate::report) fn visible_parts(&self) -> Option<[f64; 3]> {
        let norms = self.explanation.parts.as_ref()?.norms();
        Some(norms.map(|norm| if Some(VISIBLE * norm) < self.bias_norm { 0.0 } else { norm }))
    }
}

impl Prediction {
    pub(in crate::report) const LEVEL_HEADER: [&str; 8] = [
        "α",
        "regime",
        "gap inside the noise",
        "approximation",
        "bias",
        "memory",
        "maximisation",
        "policy",
    ];

    pub(in crate::report) fn worse_first(&self, a: &usize, b: &usize) -> std::cmp::Ordering {
        let size = |&entry: &usize| match &self.levels[0].bias {
            Some(bias) => bias[entry].map_or(0.0, f64::abs),
            None => self.fixed_point[entry].abs(),
        };
        size(b).total_cmp(&size(a))
    }

    pub(in crate::report) fn entry_header(&self) -> [String; 7] {
        [
            "entry",
            "status",
            self.target.name(),
            &format!("bias at {:?}", self.levels[0].alpha),
            "V",
            "Var(iterate)/α",
            "n·Var(average)",
        ]
        .map(str::to_owned)
    }

    pub(in crate::report) fn entry_row(&self, entry: usize) -> Vec<String> {
        let theory = [&self.coefficient, &self.stationary_variance, &self.asymptotic_variance];
        let head = [
            entry_name(&self.entries[entry]),
            self.status[entry].to_string(),
            value(self.fixed_point[entry]),
            self.levels[0].explanation.shown_bias(&self.levels[0].bias, entry),
        ];
        head.into_iter().chain(theory.map(|vector| optional(element(vector, entry), 5))).collect()
    }

    pub(in crate::report) fn level_row(level: &PredictedLevel) -> Vec<String> {
        let explanation = &level.explanation;
        let states = counted(
            "state",
            "states",
            explanation.contested_states.iter().map(|state| text(state)),
        );
        let labels = [
            format!("{:?}", level.alpha),
            or_missing(explanation.regime),
            or_missing((!explanation.contested_states.is_empty()).then_some(states)),
            or_missing(explanation.approximation),
            explanation.shown_norm(level.bias_norm, 0..level.bias.as_ref().map_or(0, Vec::len)),
        ];
        labels
            .into_iter()
            .chain([0, 1, 2].map(|i| optional(level.visible_parts().map(|norms| norms[i]), 2)))
            .collect()
    }

    pub(in crate::report) fn write_limit(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.first_order_limit {
            Some(1.0) => {
                writeln!(
                    f,
                    "The noise changes no greedy action, so the bias is α times the coefficient V, up to terms in α²."
                )
            }
            Some(limit) => writeln!(
                f,
                "Below α ≈ {} every action gap is wider than the noise, and the bias is α times the coefficient V, up to terms in α².",
                significant(limit, 2)
            ),
            None => Ok(()),
        }
    }
}
