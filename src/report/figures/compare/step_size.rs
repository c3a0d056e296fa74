//! The error against the step size, split into bias and spread.

use super::BY_STEP_SIZE;
use super::learners::{Learners, Shown};
use crate::linalg::sort_by_number;
use crate::report::figures::{Figure, chart, with_interval};
use crate::report::plot::{Colour, Marker, Panel, Point, Scale, Series, Stroke};
use crate::report::ranking::is_constant;
use crate::study::{Comparison, Metric, Row};

/// The rows of the plain estimator that does best at a constant step size, with their step sizes in ascending order.
fn by_step_size<'a>(learner: &Shown<'a>) -> Vec<(f64, &'a Row)> {
    let best =
        learner.rows.iter().find(|row| row.estimator.is_plain() && is_constant(&row.step_size));
    let mut rows = Vec::new();
    for &row in
        learner.rows.iter().filter(|row| best.is_some_and(|best| best.estimator == row.estimator))
    {
        rows.extend(row.step_size.parse::<f64>().map(|alpha| (alpha, row)));
    }
    sort_by_number(&mut rows, |&(alpha, _)| alpha);
    rows
}

/// `None` unless there are several constant step sizes.
pub(super) fn figure(learners: &Learners<'_>) -> Option<Figure> {
    let comparison = learners.ranking.comparison;
    let alphas = &learners.ranking.options.alpha;
    if alphas.len() < 2 {
        return None;
    }
    // With several learners the colours are theirs, and the legend is in black.
    let ink = if let [only] = &learners.shown[..] { only.line_style.colour } else { Colour::BLACK };
    let mut legend: Vec<Series> = Vec::new();
    let mut panels = Vec::new();
    for learner in &learners.shown {
        let rows = by_step_size(learner);
        let Some(&(_, first)) = rows.first() else { continue };
        let mut series = lines(comparison, learner, &rows);
        for own in &mut series {
            legend.push(Series {
                colour: if own.colour == Colour::GREY { own.colour } else { ink },
                points: Vec::new(),
                ..own.clone()
            });
            own.label.clear();
        }
        panels.push(Panel { title: format!("{}: {}", learner.label, first.estimator), series });
    }
    let mut chart = chart(
        learners.title(),
        Scale::Log,
        ["step size α", &format!("error from {}", comparison.reference())],
        legend,
        "The error is 0 throughout.",
    );
    chart.x.mark(alphas);
    let caption = "The RMSE at the whole budget against the step size, with its 95% interval and its two parts: RMSE² = bias² + \
        spread². Each method is shown with its best plain estimator. The bias includes what is left of the initial table, which \
        grows as α shrinks. Each extrapolation stands at its smallest step size.";
    Some(Figure::new(BY_STEP_SIZE, chart.in_panels(panels), caption))
}

fn lines(comparison: &Comparison, learner: &Shown<'_>, rows: &[(f64, &Row)]) -> Vec<Series> {
    let rmse_of = |row: &Row| comparison.error(row, Metric::Rmse).copied();
    let colour = learner.line_style.colour;
    let mut rmse = Vec::new();
    let mut bias = Vec::new();
    let mut bias_limits = Vec::new();
    let mut spread = Vec::new();
    for &(alpha, row) in rows {
        rmse.extend(rmse_of(row).map(|rmse| with_interval(alpha, &rmse)));
        spread.extend(row.metrics.sd.map(|sd| Point::at(alpha, sd.value)));
        let Some(own) = comparison.error(row, Metric::Bias) else { continue };
        let point = Point::at(
            alpha,
            if own.lower == Some(0.0) { own.upper.unwrap_or(own.value) } else { own.value },
        );
        bias.push(point);
        if own.lower == Some(0.0) {
            bias_limits.push(point);
        }
    }
    let smallest = rows[0].0;
    let mut extrapolated = Vec::new();
    for row in learner.rows.iter().filter(|row| row.is_extrapolated()) {
        if let (Ok(alpha), Some(rmse)) = (row.step_size.parse(), rmse_of(row)) {
            extrapolated.push(with_interval(alpha, &rmse));
        }
    }
    let decaying =
        learner.rows.iter().find(|row| row.estimator.is_plain() && !is_constant(&row.step_size));
    let mut series = vec![
        Series::new("RMSE", colour, rmse).stroked(Stroke::Solid).marked(Marker::Circle),
        Series::new("bias", colour, bias).stroked(Stroke::Dashed),
        Series::new("spread", colour, spread).stroked(Stroke::Dotted),
        Series::new("upper limit of the bias", colour, bias_limits).marked(Marker::Limit),
        Series::new("RMSE, extrapolated", colour, extrapolated).marked(Marker::Diamond).hollow(),
        Series::new(
            "RMSE of the best decay",
            Colour::GREY,
            decaying.and_then(|row| Some(Point::at(smallest, rmse_of(row)?.value))),
        )
        .stroked(Stroke::Solid)
        .extended(0.0),
    ];
    series.retain(|own| !own.points.is_empty());
    series
}
