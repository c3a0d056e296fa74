//! Showing the line that an error is about.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::outline::locate;
use crate::mdp::{MdpError, PathStep};

/// The text of a file, and what to call it.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub origin: &'a str,
    pub text: &'a str,
    /// The lines of the file that come before `text`.
    pub lines_before: usize,
}

impl<'a> Source<'a> {
    /// Of a whole file.
    pub fn new(origin: &'a str, text: &'a str) -> Self {
        Self { origin, text, lines_before: 0 }
    }

    /// The error with the line of the place that it names.
    pub(super) fn place(self, error: MdpError) -> MdpError {
        let span = locate(self.text, error.place());
        self.point(error, span)
    }

    pub(in crate::mdp) fn point(self, error: MdpError, span: Range<usize>) -> MdpError {
        let (number, shown) = self.show(span);
        error.with_excerpt(number, shown)
    }

    /// The number of the line that holds `place`, and that line as it is shown.
    pub fn excerpt(self, place: &[PathStep]) -> (usize, String) {
        self.show(locate(self.text, place))
    }

    /// The line on which `span` begins, with the span marked.
    pub fn show(self, span: Range<usize>) -> (usize, String) {
        // An error at the very end is shown on the last line that has something on it.
        let text = self.text.trim_end();
        let start = text.floor_char_boundary(span.start);
        let line_start = text[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let line_end = text[start..].find(['\r', '\n']).map_or(text.len(), |length| start + length);
        let number = self.lines_before + 1 + text[..line_start].matches('\n').count();
        let end = text.ceil_char_boundary(span.end.clamp(start, line_end));

        let mark = AnnotationKind::Primary.span(start - line_start..end - line_start);
        let snippet = Snippet::source(&text[line_start..line_end])
            .line_start(number)
            .path(self.origin)
            .annotation(mark);
        let shown = Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)]);
        (number, shown)
    }

    /// The byte at a line and a column of characters, both counted from 1, as ron reports them.
    pub(super) fn offset(self, position: ron::error::Position) -> usize {
        let line_start: usize = self
            .text
            .split_inclusive('\n')
            .take(position.line.saturating_sub(1))
            .map(str::len)
            .sum();
        let column: usize = self.text[line_start..]
            .chars()
            .take(position.col.saturating_sub(1))
            .map(char::len_utf8)
            .sum();
        line_start + column
    }
}
