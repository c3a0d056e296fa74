//! The RMSE and the overestimation across the swept values, with a line for each method.

use serde_json::Value;

use super::learners::{LineStyle, MAX_SHOWN, choose, doubts, title};
use super::{OVERESTIMATION_BY_SWEEP, RMSE_BY_SWEEP};
use crate::linalg::sort_by_number;
use crate::report::figures::{Figure, chart, with_interval, zero_line};
use crate::report::plot::{Axis, Panel, Point, Scale, Scene, Series, nth_stroke};
use crate::report::ranking::{Ranking, learner_label};
use crate::report::sections::text;
use crate::study::{Estimator, Metric, Parameters, Row, describe, value_text};

/// The swept name on the horizontal axis, which is the one with the most values.
struct Swept<'a> {
    name: &'a str,
    /// In the experiment's order.
    values: Vec<&'a Value>,
}

impl<'a> Swept<'a> {
    fn of(rankings: &[Ranking<'a>]) -> Option<Self> {
        let mut all = Vec::new();
        for name in rankings.first()?.parameters().keys() {
            let mut values = Vec::new();
            for value in rankings.iter().filter_map(|ranking| ranking.parameters().get(name)) {
                if !values.contains(&value) {
                    values.push(value);
                }
            }
            all.push(Self { name, values });
        }
        all.into_iter().max_by_key(|swept| swept.values.len())
    }

    fn numbers(&self) -> Option<Vec<f64>> {
        self.values.iter().map(|value| value.as_f64()).collect()
    }

    /// Texts stand at 0, 1, 2, and so on.
    fn place(&self, parameters: &Parameters) -> f64 {
        let position = self
            .values
            .iter()
            .position(|&value| Some(value) == parameters.get(self.name))
            .unwrap_or(0);
        self.numbers().map_or(position as f64, |numbers| numbers[position])
    }

    fn axis(&self) -> Axis {
        /// About the width of a picture's axis.
        const ROOM: f64 = 480.0;
        let mut axis = Axis { label: text(self.name), scale: Scale::Linear, marks: Vec::new() };
        let Some(mut numbers) = self.numbers() else {
            let label = |value: &Value| {
                Scene::shortened(
                    &text(&value_text(value)),
                    Scene::SMALL_TEXT,
                    ROOM / self.values.len() as f64,
                )
            };
            axis.marks = self
                .values
                .iter()
                .zip(0..)
                .map(|(value, i)| (f64::from(i), label(value)))
                .collect();
            return axis;
        };
        numbers.sort_by(f64::total_cmp);
        // The scale on which the two closest values stand further apart.
        let closest = |places: Vec<f64>| {
            let gaps = places.windows(2).map(|pair| pair[1] - pair[0]);
            gaps.fold(f64::INFINITY, f64::min) / (places[places.len() - 1] - places[0])
        };
        let spans_a_factor_of_four =
            numbers[0] > 0.0 && numbers[numbers.len() - 1] >= 4.0 * numbers[0];
        if spans_a_factor_of_four
            && closest(numbers.iter().map(|x| x.ln()).collect()) > closest(numbers.clone())
        {
            axis.scale = Scale::Log;
        }
        axis.mark(&numbers);
        axis
    }
}

/// The rankings that differ only in the value on the axis.
struct Group<'a> {
    /// The other swept values.
    title: String,
    rankings: Vec<&'a Ranking<'a>>,
}

fn groups<'a>(rankings: &'a [Ranking<'a>], swept: &Swept<'_>) -> Vec<Group<'a>> {
    let mut groups: Vec<Group<'a>> = Vec::new();
    for ranking in rankings {
        let mut others = ranking.parameters().clone();
        others.remove(swept.name);
        let title = text(&describe(&others));
        match groups.iter_mut().find(|group| group.title == title) {
            Some(group) => group.rankings.push(ranking),
            None => groups.push(Group { title, rankings: vec![ranking] }),
        }
    }
    for group in &mut groups {
        sort_by_number(&mut group.rankings, |own| swept.place(own.parameters()));
    }
    groups
}

/// The best row with this `estimator` of the learner at this `position` among the cells.
fn best_row<'a>(ranking: &Ranking<'a>, position: usize, estimator: Estimator) -> Option<&'a Row> {
    let mut rows = ranking.rows_of(&ranking.cells.get(position)?.learner);
    rows.find(|row| row.estimator == estimator && (estimator.is_plain() || row.is_extrapolated()))
}

/// A learner's line has one kind of estimate throughout: of those that it has at the most values, the one that ranks best.
fn best_estimator(rankings: &[Ranking<'_>], position: usize) -> Estimator {
    let kinds = [Estimator::Tail, Estimator::Last, Estimator::Full, Estimator::Extrapolated];
    let standing = |&estimator: &Estimator| {
        let ranks: Vec<usize> = rankings
            .iter()
            .filter_map(|ranking| Some(best_row(ranking, position, estimator)?.rank))
            .collect();
        (rankings.len() - ranks.len(), ranks.iter().sum::<usize>())
    };
    kinds.into_iter().min_by_key(standing).unwrap_or(Estimator::Tail)
}

/// None without a sweep.
pub(super) fn figures(env: &str, rankings: &[Ranking<'_>]) -> Vec<Figure> {
    let Some(swept) = Swept::of(rankings) else { return Vec::new() };
    let comparison = rankings[0].comparison;
    let options = &comparison.options;
    let best_rank = |position: usize| {
        let best = |ranking: &Ranking<'_>| ranking.best_of(&ranking.cells.get(position)?.learner);
        rankings.iter().filter_map(best).map(|row| comparison.rows[row].rank).min()
    };
    let shown = choose(rankings[0].cells, best_rank);
    let groups = groups(rankings, &swept);
    let estimators: Vec<Estimator> =
        shown.iter().map(|&position| best_estimator(rankings, position)).collect();
    let has_one_estimator = estimators.windows(2).all(|pair| pair[0] == pair[1]);
    let mut title = title(env, options);
    title.extend(estimators.first().filter(|_| has_one_estimator).map(|only| format!(": {only}")));

    let panels = |metric: Metric| {
        let mut panels = Vec::new();
        for group in groups.iter().take(MAX_SHOWN) {
            let mut series = Vec::new();
            let mut baselines = 0;
            for (&position, &estimator) in shown.iter().zip(&estimators) {
                let mut label = label(rankings, position);
                label.extend((!has_one_estimator).then(|| format!(": {estimator}")));
                let rows = group
                    .rankings
                    .iter()
                    .filter_map(|ranking| best_row(ranking, position, estimator));
                let points = rows.filter_map(|row| {
                    Some(with_interval(
                        swept.place(&row.learner.parameters),
                        comparison.error(row, metric)?,
                    ))
                });
                let line = LineStyle::of(options, position).series(label, points);
                let is_same =
                    |ranking: &&Ranking<'_>| ranking.has_same_errors(group.rankings[0], position);
                if group.rankings.len() > 1 && group.rankings.iter().all(is_same) {
                    let level = line.points.iter().map(|point| Point::at(point.x, point.y));
                    series.push(
                        Series::new(line.label.clone(), line.colour, level)
                            .stroked(nth_stroke(baselines + 1))
                            .extended(0.0),
                    );
                    baselines += 1;
                } else {
                    series.push(line);
                }
            }
            panels.push(Panel { title: group.title.clone(), series });
        }
        panels
    };
    let draw = |y_label: &str, scale: Scale, panels: Vec<Panel>| {
        let mut chart =
            chart(title.clone(), scale, ["", y_label], Vec::new(), "The error is 0 throughout.");
        chart.x = swept.axis();
        chart.in_panels(panels)
    };

    let mut which = "with 95% intervals. Each line is one kind of estimate, at its best step size for each value. A method that the sweep does not touch is a horizontal line.".to_owned();
    which += doubts(rankings.iter().flat_map(Ranking::rows));
    if comparison.common(|options| (options.samples, options.in_episodes)).is_none() {
        which += " The budget differs between the values, and the table gives it.";
    }
    if shown.len() < rankings[0].cells.len() || groups.len() > MAX_SHOWN {
        which += &format!(
            " At most {MAX_SHOWN} learners and {MAX_SHOWN} panels are shown; results.csv has all."
        );
    }
    let y_label = format!("RMSE from {}", comparison.reference());
    let rmse = draw(&y_label, Scale::Log, panels(Metric::Rmse));
    let mut signed = panels(Metric::Overestimation);
    for panel in &mut signed {
        panel.series.insert(0, zero_line(swept.place(rankings[0].parameters())));
    }
    vec![
        Figure::new(RMSE_BY_SWEEP, rmse, format!("The {y_label}, {which}")),
        Figure::new(
            OVERESTIMATION_BY_SWEEP,
            draw("overestimation of V*", Scale::Linear, signed),
            format!("The largest value at the start less V* there, {which}"),
        ),
    ]
}

/// The learner's name across all values, which may hold a `$`.
fn label(rankings: &[Ranking<'_>], position: usize) -> String {
    let options = &rankings[0].comparison.options;
    let methods = options.algorithms.len().max(1);
    let name = |names: &[String], i: usize| names.get(i).cloned().unwrap_or_default();
    learner_label(
        options,
        &name(&options.algorithms, position % methods),
        &name(&options.policies, position / methods),
    )
}
