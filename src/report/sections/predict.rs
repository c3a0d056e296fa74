//! What a [`Prediction`] says.

use super::{
    Column, Detail, Section, Sections, Table, entry_columns, shown_entries, text, weights_table,
    where_the_rest_is,
};
use crate::linalg::l2_norm;
use crate::report::number::{element, optional, or_missing, significant, value, with_uncertainty};
use crate::study::{Explanation, PredictedLevel, Prediction, Target, counted};

/// A closure is solved to a few parts in a thousand, so a cause that is so many times smaller than the bias is shown as 0.
const VISIBLE: f64 = 200.0;
/// The step sizes that the table of entries has room for.
const SHOWN_LEVELS: usize = 4;
/// The parts of the bias, by name and in words.
const CAUSES: [(&str, &str); 3] = [
    ("memory", "memory: an update is correlated with where the chain goes next"),
    ("maximisation", "maximising over noisy values"),
    ("policy", "the policy's dependence on the table"),
];

impl Target {
    /// The title of the fixed point's column.
    pub(super) fn name(&self) -> &'static str {
        if self.distance == 0.0 { "Q*" } else { "fixed point" }
    }

    pub(super) fn sentence(&self) -> Option<String> {
        let distance = significant(self.distance, 3);
        (self.distance != 0.0)
            .then(|| format!("The method's fixed point is itself {distance} from Q*."))
    }
}

impl Explanation {
    /// The predicted `bias` of the `shown` entries, with its uncertainty.
    pub(super) fn column(
        &self,
        title: &str,
        bias: &Option<Vec<Option<f64>>>,
        shown: &[usize],
    ) -> Column {
        let cell = |&i: &usize| with_uncertainty(element(bias, i), element(&self.uncertainty, i));
        Column::numbers(title, shown.iter().map(cell))
    }

    /// The L2 `norm` of the predicted bias, with that of the uncertainties of the same `entries`.
    pub(super) fn shown_norm(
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

    fn shown_norm(&self) -> String {
        self.explanation.shown_norm(self.bias_norm, 0..self.bias.as_ref().map_or(0, Vec::len))
    }
}

impl Sections for Prediction {
    fn sections(&self, detail: Detail) -> Vec<Section> {
        let weights = self.weights.as_ref().filter(|_| detail != Detail::Brief);
        let weights = weights.and_then(|own| {
            weights_table(&[("fixed point", &own.fixed_point), ("V", &own.coefficient)])
        });
        let Some(first) = self.levels.iter().find(|level| level.bias_norm.is_some()) else {
            let mut answer =
                vec!["The theory gives no bias here; the warnings say why.".to_owned()];
            let mut table = None;
            // With features, the fixed point is itself a finding.
            if detail != Detail::Brief || self.weights.is_some() && !self.fixed_point.is_empty() {
                answer.extend(self.limits());
                table = Some(Section::Table(
                    self.entry_table(&shown_entries(&self.status, detail, |_| 0.0), detail),
                ));
            }
            return [Section::Answer(answer)].into_iter().chain(table).chain(weights).collect();
        };
        let shown =
            shown_entries(&self.status, detail, |i| element(&first.bias, i).map_or(0.0, f64::abs));
        let last = match detail {
            Detail::Brief => {
                where_the_rest_is(shown.len(), self.entries.len(), "the causes and the variances")
            }
            _ => Section::Table(self.level_table()),
        };
        let sections = [
            Section::Answer(self.answer(first)),
            Section::Table(self.entry_table(&shown, detail)),
            last,
        ];
        sections.into_iter().chain(weights).collect()
    }
}

impl Prediction {
    fn answer(&self, level: &PredictedLevel) -> Vec<String> {
        let mut sentences = vec![format!(
            "At α = {:?} the average should settle {} from {}, in L2 norm.",
            level.alpha,
            level.shown_norm(),
            if self.target.distance == 0.0 { "Q*" } else { "the method's fixed point" }
        )];
        let parts = level.visible_parts().unwrap_or_default().into_iter().zip(CAUSES);
        let largest = parts.filter(|(norm, _)| *norm > 0.0).max_by(|a, b| a.0.total_cmp(&b.0));
        sentences
            .extend(largest.map(|(_, (_, cause))| format!("The largest part comes from {cause}.")));
        sentences.extend(self.limits());
        sentences
    }

    /// Up to which step size αV holds and the learner is stable, and how far its fixed point is from Q*.
    fn limits(&self) -> Vec<String> {
        let mut sentences = Vec::new();
        sentences.extend(self.first_order_limit.map(|limit| {
            let when = match limit {
                1.0 => "The noise changes no greedy action, so".to_owned(),
                _ => format!(
                    "Below α ≈ {} the noise changes no greedy action, and",
                    significant(limit, 2)
                ),
            };
            format!("{when} the bias is α times the coefficient V, up to terms in α².")
        }));
        sentences
            .extend(self.max_step_size.map(|limit| {
                format!("The learner is stable up to α ≈ {}.", significant(limit, 2))
            }));
        sentences.extend(self.target.sentence().filter(|_| !self.fixed_point.is_empty()));
        sentences
    }

    fn entry_table(&self, shown: &[usize], detail: Detail) -> Table {
        let mut columns = entry_columns(&self.entries, &self.status, shown);
        columns.push(Column::numbers(
            self.target.name(),
            shown.iter().map(|&i| or_missing(self.fixed_point.get(i).map(|&q| value(q)))),
        ));
        for level in self.levels.iter().take(SHOWN_LEVELS) {
            columns.push(level.explanation.column(
                &format!("bias at α = {:?}", level.alpha),
                &level.bias,
                shown,
            ));
        }
        let theory = |title, vector| {
            Column::numbers(title, shown.iter().map(|&i| optional(element(vector, i), 5)))
        };
        columns.push(theory("V", &self.coefficient));
        if detail != Detail::Brief {
            columns.push(theory("Var(iterate)/α", &self.stationary_variance));
            columns.push(theory("n·Var(average)", &self.asymptotic_variance));
        }
        Table::new(self.options.to_string(), columns)
    }

    fn level_table(&self) -> Table {
        let cells = |cell: &dyn Fn(&PredictedLevel) -> String| {
            self.levels.iter().map(cell).collect::<Vec<_>>()
        };
        let contested = |level: &PredictedLevel| {
            let states = &level.explanation.contested_states;
            or_missing(
                (!states.is_empty())
                    .then(|| counted("state", "states", states.iter().map(|state| text(state)))),
            )
        };
        let mut columns = vec![
            Column::labels("α", cells(&|level| format!("{:?}", level.alpha))),
            Column::labels("regime", cells(&|level| or_missing(level.explanation.regime))),
            Column::labels("gap inside the noise", cells(&contested)),
            Column::labels(
                "approximation",
                cells(&|level| or_missing(level.explanation.approximation)),
            ),
            Column::numbers("bias", cells(&PredictedLevel::shown_norm)),
        ];
        for (i, (cause, _)) in CAUSES.into_iter().enumerate() {
            columns.push(Column::numbers(
                cause,
                cells(&|level| optional(level.visible_parts().map(|norms| norms[i]), 2)),
            ));
        }
        Table::new("L2 norm of the predicted bias, and of its parts by cause", columns)
    }
}
