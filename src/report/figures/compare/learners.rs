//! Which learners a picture shows, and how each looks.

use crate::linalg::sort_by_number;
use crate::report::plot::{Colour, Marker, Point, Series, Stroke, nth_style};
use crate::report::ranking::Ranking;
use crate::report::sections::text;
use crate::study::{CellReport, ComparisonSettings, Row, describe};

/// As many as there are colours, and as fill a page in three columns of panels.
pub(super) const MAX_SHOWN: usize = 12;

/// A method has the same colour and marker in every picture, and its policies differ in their strokes.
#[derive(Clone, Copy)]
pub(super) struct LineStyle {
    pub colour: Colour,
    pub marker: Marker,
    pub stroke: Stroke,
}

impl LineStyle {
    /// Of the learner at this `position` among the cells of a ranking. With just one method, policies get the colours.
    pub fn of(options: &ComparisonSettings, position: usize) -> Self {
        const STROKES: [Stroke; 3] = [Stroke::Solid, Stroke::Dashed, Stroke::Dotted];
        let methods = options.algorithms.len();
        let (method, policy) =
            if methods > 1 { (position % methods, position / methods) } else { (position, 0) };
        Self {
            colour: nth_style(method).0,
            marker: nth_style(method + policy / STROKES.len()).1,
            stroke: STROKES[policy % STROKES.len()],
        }
    }

    /// A marked line.
    pub fn series(
        self,
        label: impl Into<String>,
        points: impl IntoIterator<Item = Point>,
    ) -> Series {
        Series::new(label, self.colour, points).stroked(self.stroke).marked(self.marker)
    }
}

pub(super) struct Shown<'a> {
    pub cell: &'a CellReport,
    pub label: String,
    pub line_style: LineStyle,
    /// From the best on. The first plain one is `best_plain`.
    pub rows: Vec<&'a Row>,
    pub best_plain: &'a Row,
}

pub(super) struct Learners<'a> {
    pub ranking: &'a Ranking<'a>,
    /// In the experiment's order.
    pub shown: Vec<Shown<'a>>,
    has_left_some_out: bool,
}

/// The positions of the learners to show, in order: the first one and plain Q-learning, which are the usual baselines, and
/// then those with the smallest `rank`.
pub(super) fn choose(cells: &[CellReport], rank: impl Fn(usize) -> Option<usize>) -> Vec<usize> {
    let q_learning = cells.iter().position(|cell| cell.learner.algorithm == "q-learning");
    let mut positions: Vec<usize> = (0..cells.len()).filter(|&i| rank(i).is_some()).collect();
    let is_baseline = |i: usize| i == 0 || Some(i) == q_learning;
    sort_by_number(
        &mut positions,
        |&i| if is_baseline(i) { -1.0 } else { rank(i).unwrap_or(0) as f64 },
    );
    positions.truncate(MAX_SHOWN);
    positions.sort_unstable();
    positions
}

/// The environment, and what [`Ranking::label`] leaves out because all learners share it.
pub(super) fn title(env: &str, options: &ComparisonSettings) -> String {
    match (&options.algorithms[..], &options.policies[..]) {
        (_, [shared]) | ([shared], _) => format!("{}, {}", text(env), text(shared)),
        _ => text(env),
    }
}

/// A sentence for a caption, if any of the `rows` has a warning.
pub(super) fn doubts<'a>(mut rows: impl Iterator<Item = &'a Row>) -> &'static str {
    if rows.any(|row| row.is_flagged) {
        " Some estimates have a warning; the tables mark them."
    } else {
        ""
    }
}

impl<'a> Learners<'a> {
    pub fn new(ranking: &'a Ranking<'a>) -> Self {
        let rank = |position: usize| ranking.best_of(&ranking.cells[position].learner);
        let mut shown = Vec::new();
        for position in choose(ranking.cells, rank) {
            let cell = &ranking.cells[position];
            let rows: Vec<&Row> = ranking.rows_of(&cell.learner).collect();
            if let Some(&best_plain) = rows.iter().find(|row| row.estimator.is_plain()) {
                let line_style = LineStyle::of(ranking.options, position);
                shown.push(Shown {
                    cell,
                    label: ranking.label(&cell.learner),
                    line_style,
                    rows,
                    best_plain,
                });
            }
        }
        Self { ranking, has_left_some_out: shown.len() < ranking.cells.len(), shown }
    }

    pub fn title(&self) -> String {
        let mut title = title(&self.ranking.cells[0].learner.env, self.ranking.options);
        if !self.ranking.parameters().is_empty() {
            title += &format!(", {}", text(&describe(self.ranking.parameters())));
        }
        title
    }

    /// A sentence for the captions, if some learners are left out.
    pub fn selection(&self) -> String {
        if !self.has_left_some_out {
            return String::new();
        }
        format!(" Shown are {} of {} learners.", self.shown.len(), self.ranking.cells.len())
    }

    /// The constant step sizes, then the decays, as the rows spell them.
    pub fn step_sizes(&self) -> Vec<String> {
        let options = self.ranking.options;
        options
            .alpha
            .iter()
            .map(|alpha| format!("{alpha:?}"))
            .chain(options.decay.iter().cloned())
            .collect()
    }
}
