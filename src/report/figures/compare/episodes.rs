//! The recorded episodes.

use super::BY_EPISODE;
use super::learners::{Learners, MAX_SHOWN};
use crate::report::figures::{Figure, chart, with_interval};
use crate::report::plot::{Panel, Point, Scale, Series};
use crate::report::ranking::step_size_label;
use crate::report::sections::text;
use crate::study::EpisodeCurve;

/// No more than one to a pixel.
const MAX_POINTS: usize = 500;

fn points(curve: &EpisodeCurve) -> Vec<Point> {
    let mut points = Vec::new();
    for window in &curve.smoothed {
        let middle = (window.first as f64 + window.last as f64) / 2.0;
        points.push(with_interval(middle, window.share.as_ref().unwrap_or(&window.reward)));
    }
    if points.is_empty() {
        // The result was saved without windows.
        let values = if curve.share.is_empty() { &curve.reward } else { &curve.share };
        let thinned = values.iter().zip(1..).step_by(values.len().div_ceil(MAX_POINTS).max(1));
        points.extend(thinned.map(|(value, episode)| Point::at(f64::from(episode), value.value)));
    }
    points
}

/// `None` unless the experiment asks for episodes.
pub(super) fn figure(learners: &Learners<'_>) -> Option<Figure> {
    let wanted = learners.ranking.options.episodes.as_ref()?;
    let mut panels = Vec::new();
    for step_size in learners.step_sizes().iter().take(MAX_SHOWN) {
        let mut series = Vec::new();
        for learner in &learners.shown {
            if let Some(curve) =
                learner.cell.episodes.iter().find(|curve| curve.step_size == *step_size)
            {
                series.push(
                    Series::new(&learner.label, learner.line_style.colour, points(curve))
                        .stroked(learner.line_style.stroke)
                        .banded(),
                );
            }
        }
        panels.push(Panel { title: step_size_label(step_size), series });
    }
    let (label, caption) = match wanted.state.as_ref().zip(wanted.action.as_ref()) {
        Some((state, action)) => {
            let entry = format!("{}/{}", text(state), text(action));
            (
                format!("share of {entry}"),
                format!("The share of the episodes in which {entry} is played"),
            )
        }
        None => ("reward of an episode".to_owned(), "The mean reward of an episode".to_owned()),
    };
    let scene = chart(
        learners.title(),
        Scale::Linear,
        ["episode", &label],
        Vec::new(),
        "No episode was finished.",
    )
    .in_panels(panels);
    let caption = format!(
        "{caption}, over windows of consecutive episodes, with 95% bands. Each step size has a panel."
    );
    Some(Figure::new(BY_EPISODE, scene, caption))
}
