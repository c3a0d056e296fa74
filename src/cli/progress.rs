//! The progress bar.

use std::ops::ControlFlow;
use std::time::Duration;

use crate::{Observer, Progress};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Often enough to look alive.
const TICK: Duration = Duration::from_millis(200);

/// Draws on standard error if that is a terminal, and clears itself when dropped. Before and after the work that can be
/// counted, such as while equations are solved, it shows the time that has passed.
pub struct Bar {
    bar: ProgressBar,
    counting: ProgressStyle,
    waiting: ProgressStyle,
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar())
}

impl Bar {
    /// `unit` is what the work is counted in.
    pub fn new(unit: &str) -> Self {
        let counting =
            style(&format!("{{wide_bar}} {{percent:>3}}% of {{human_len}} {unit}, {{eta}} left"));
        let waiting = style("{spinner} solving the model's equations, {elapsed} since the start");
        let bar = ProgressBar::no_length()
            .with_style(waiting.clone())
            .with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(TICK);
        Self { bar, counting, waiting }
    }
}

impl Observer for Bar {
    fn progress(&self, progress: Progress) -> ControlFlow<()> {
        if self.bar.length() != Some(progress.total) {
            self.bar.set_length(progress.total);
            self.bar.set_style(self.counting.clone());
        }
        if progress.done >= progress.total {
            self.bar.set_style(self.waiting.clone());
        }
        // Threads report out of order, and a step back would reset the estimate of the time left.
        self.bar.set_position(progress.done.max(self.bar.position()));
        ControlFlow::Continue(())
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.bar.disable_steady_tick();
    }
}
