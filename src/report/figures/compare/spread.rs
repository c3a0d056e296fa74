//! The bias against the spread, with a point for each step size.

use super::BY_SPREAD;
use super::learners::{Learners, Shown};
use crate::report::figures::{Figure, chart, with_interval};
use crate::report::plot::{Colour, Marker, Panel, Point, Scale, Series, Stroke};
use crate::report::sections::text;
use crate::study::{Estimator, Metric, Row};

/// Beyond so many points in one frame their labels find no room, and each learner gets a panel.
const MAX_POINTS_TOGETHER: usize = 16;

/// The tail averages, or else the best plain estimator, and the best extrapolation.
fn drawn_rows<'a>(learner: &Shown<'a>) -> Vec<&'a Row> {
    let has_tail = learner.rows.iter().any(|row| row.estimator == Estimator::Tail);
    let estimator = if has_tail { Estimator::Tail } else { learner.best_plain.estimator };
    let plain = learner.rows.iter().filter(|row| row.estimator == estimator);
    plain.chain(learner.rows.iter().find(|row| row.is_extrapolated())).copied().collect()
}

/// `None` with fewer than three replicas, which cannot tell bias from spread.
pub(super) fn figure(learners: &Learners<'_>) -> Option<Figure> {
    let comparison = learners.ranking.comparison;
    let all_rows: Vec<&Row> = learners.shown.iter().flat_map(drawn_rows).collect();
    let first_spread = all_rows.iter().find_map(|row| row.metrics.sd)?.value;
    let has_one_step_size = learners.step_sizes().len() == 1;
    let is_together =
        has_one_step_size || learners.shown.len() == 1 || all_rows.len() <= MAX_POINTS_TOGETHER;
    let equal = Series::new("bias = spread", Colour::GREY, [Point::at(first_spread, first_spread)])
        .stroked(Stroke::Dotted)
        .extended(1.0);
    let mut legend = Vec::new();
    let mut panels = Vec::new();
    for learner in &learners.shown {
        let mut series = Vec::new();
        if is_together {
            series.push(
                Series::new(&learner.label, learner.line_style.colour, [])
                    .marked(learner.line_style.marker),
            );
        }
        for row in drawn_rows(learner) {
            let Some((&bias, sd)) = comparison.error(row, Metric::Bias).zip(row.metrics.sd) else {
                continue;
            };
            let mut own =
                Series::new("", learner.line_style.colour, [with_interval(sd.value, &bias)])
                    .marked(learner.line_style.marker);
            if bias.lower == Some(0.0) {
                own.points = vec![Point::at(sd.value, bias.upper.unwrap_or(bias.value))];
                own.marker = Some(Marker::Limit);
                legend.push(
                    Series::new("upper limit of the bias", Colour::GREY, []).marked(Marker::Limit),
                );
            }
            if row.is_extrapolated() {
                own.is_hollow = true;
                legend.push(
                    Series::new("extrapolated", Colour::GREY, []).marked(Marker::Circle).hollow(),
                );
            } else if !has_one_step_size {
                own.note = text(&row.step_size);
            }
            series.push(own);
        }
        panels.push(Panel { title: learner.label.clone(), series });
    }
    if is_together {
        panels = vec![Panel {
            title: String::new(),
            series: panels.into_iter().flat_map(|panel| panel.series).collect(),
        }];
    }
    for panel in &mut panels {
        panel.series.push(equal.clone());
    }
    let estimator = all_rows.iter().find(|row| row.estimator.is_plain())?.estimator;
    let title = format!("{}: {estimator}", learners.title());
    let y_label = format!("bias from {}", comparison.reference());
    let axes = ["spread: standard deviation across replicas", &y_label];
    let scene = chart(title, Scale::Log, axes, legend, "No estimate has both a bias and a spread.")
        .in_panels(panels);
    let caption = "Bias against spread, each a root mean square over entries, with the bias's 95% interval. Beside each point \
        stands its step size. Above the dotted line, most of the error is bias. A bias that may be 0 is shown by its upper limit.";
    Some(Figure::new(BY_SPREAD, scene, caption))
}
