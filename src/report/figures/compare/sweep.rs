//! The RMSE and the overestimation across the swept values, with a line for each method.

use serde_json::Value;

use super::learners::{DoubtMarks, LineStyle, MAX_SHOWN, choose, title};
use super::{OVERESTIMATION_BY_SWEEP, RMSE_BY_SWEEP};
use crate::linalg::sort_by_number;
use crate::report::figures::{Figure, chart, with_interval, zero_line};
use crate::report::plot::{Axis, Panel, Scale, Scene, Series};
use crate::report::ranking::{Ranking, learner_label};
use crate::report::sections::text;
use crate::study::{Metric, Parameters, Row, describe, value_text};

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

/// The best row of the learner at this `position` among the cells.
fn best_row<'a>(ranking: &Ranking<'a>, position: usize) -> Option<&'a Row> {
    Some(&ranking.comparison.rows[ranking.best_of(&ranking.cells.get(position)?.learner)?])
}

/// None without a sweep.
pub(super) fn figures(env: &str, rankings: &[Ranking<'_>]) -> Vec<Figure> {
    let Some(swept) = Swept::of(rankings) else { return Vec::new() };
    let comparison = rankings[0].comparison;
    let options = &comparison.options;
    let best_rank = |position: usize| {
        rankings.iter().filter_map(|ranking| best_row(ranking, position)).map(|row| row.rank).min()
    };
    let shown = choose(rankings[0].cells, best_rank);
    let groups = groups(rankings, &swept);
    let all_rows = rankings
        .iter()
        .flat_map(|ranking| shown.iter().filter_map(|&position| best_row(ranking, position)));
    let flags = DoubtMarks::of(all_rows);

    let panels = |metric: Metric| {
        let mut panels = Vec::new();
        for group in groups.iter().take(MAX_SHOWN) {
            let mut series = Vec::new();
            for &position in &shown {
                let line_style = LineStyle::of(options, position);
                let mut line = line_style.series(label(rankings, position), []);
                for row in group.rankings.iter().filter_map(|ranking| best_row(ranking, position)) {
                    let point = comparison
                        .error(row, metric)
                        .map(|value| with_interval(swept.place(&row.learner.parameters), value));
                    line.points.extend(point);
                    series.push(Series {
                        note: flags.mark(row).trim().to_owned(),
                        ..Series::new("", line_style.colour, point)
                    });
                }
                series.push(line);
            }
            panels.push(Panel { title: group.title.clone(), series });
        }
        panels
    };
    let draw = |y_label: &str, scale: Scale, panels: Vec<Panel>| {
        let mut chart = chart(
            flags.title(title(env, options)),
            scale,
            ["", y_label],
            Vec::new(),
            "The error is 0 throughout.",
        );
        chart.x = swept.axis();
        chart.in_panels(panels)
    };

    let mut which = "with 95% intervals. Each point is the method's best estimate at that value, as in the table.".to_owned();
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
