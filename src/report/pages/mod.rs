//! A result as one web page that needs no other file, and runs no script.

pub(super) mod compare;
pub(super) mod estimate;
pub(super) mod predict;
pub(super) mod run;

use super::command::Command;
use super::figures::Figure;
use crate::study::Warning;

/// A page shows no more rows of a table; the CSV files have all.
const MAX_ROWS: usize = 300;

pub(super) struct Page {
    title: String,
    verdict: Vec<String>,
    warnings: Vec<Warning>,
    tables: Vec<HtmlTable>,
    version: String,
    command: Command,
}

struct HtmlTable {
    heading: String,
    /// The number of columns, from the first on, that hold no numbers.
    labels: usize,
    header: Vec<String>,
    rows: Vec<Vec<String>>,
    note: String,
}

impl HtmlTable {
    /// The `rows` come in the order in which they matter.
    fn new(
        heading: impl Into<String>,
        labels: usize,
        header: &[&str],
        rows: impl ExactSizeIterator<Item = Vec<String>>,
        note: &str,
    ) -> Self {
        let cut = if rows.len() > MAX_ROWS {
            format!(
                " Shown are the first {MAX_ROWS} of {} rows; the CSV files have all.",
                rows.len()
            )
        } else {
            String::new()
        };
        Self {
            heading: heading.into(),
            labels,
            header: header.iter().map(ToString::to_string).collect(),
            rows: rows.take(MAX_ROWS).collect(),
            note: format!("{note}{cut}"),
        }
    }

    fn to_html(&self) -> String {
        let line = |tag: &str, cells: &[String]| {
            let cell = |(i, cell): (usize, &String)| {
                format!(
                    "<{tag}{}>{}</{tag}>",
                    if i < self.labels { " class=\"label\"" } else { "" },
                    escaped(cell)
                )
            };
            format!("<tr>{}</tr>\n", cells.iter().enumerate().map(cell).collect::<String>())
        };
        let rows: String = self.rows.iter().map(|row| line("td", row)).collect();
        format!(
            "<h2>{}</h2>\n<div class=\"scroll\"><table>\n{}{rows}</table></div>\n<p class=\"note\">{}</p>\n",
            escaped(&self.heading),
            line("th", &self.header),
            escaped(&self.note)
        )
    }
}

/// All text goes through here, since any of it may hold a user's names.
fn escaped(text: &str) -> String {
    let escape = |c: char| match c {
        '&' | '<' | '>' | '"' | '\'' => format!("&#{};", u32::from(c)),
        '\n' => c.to_string(),
        _ if c.is_control() => c.escape_debug().to_string(),
        _ => c.to_string(),
    };
    text.chars().map(escape).collect()
}

impl Page {
    pub fn to_html(&self, figures: &[Figure]) -> String {
        let verdict: String =
            self.verdict.iter().map(|sentence| format!("<p>{}</p>\n", escaped(sentence))).collect();
        let warning = |warning: &Warning| {
            format!("<li><strong>{}</strong>: {}</li>\n", warning.kind, escaped(&warning.message))
        };
        let warnings = match &self.warnings[..] {
            [] => "<p class=\"note\">There are no warnings.</p>\n".to_owned(),
            all => format!(
                "<h2>Warnings</h2>\n<ul>\n{}</ul>\n",
                all.iter().map(warning).collect::<String>()
            ),
        };
        let figure = |figure: &Figure| {
            format!(
                "<figure>\n{}<figcaption>{}</figcaption>\n</figure>\n",
                figure.scene.to_svg(),
                escaped(&figure.caption)
            )
        };
        format!(
            r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
{style}</style>
</head>
<body>
<main>
<h1>{title}</h1>
<section id="verdict">
{verdict}</section>
<section id="warnings">
{warnings}</section>
<h2>Pictures</h2>
<div class="figures">
{figures}</div>
{tables}<h2>To repeat this</h2>
<p class="note">With qbias {version}. {remark}</p>
<pre id="command">{command}</pre>
</main>
</body>
</html>
"#,
            title = escaped(&self.title),
            style = include_str!("style.css"),
            figures = figures.iter().map(figure).collect::<String>(),
            tables = self.tables.iter().map(HtmlTable::to_html).collect::<String>(),
            version = escaped(&self.version),
            remark = escaped(self.command.remark.unwrap_or_default()),
            command = escaped(&self.command.line),
        )
    }
}

/// What one of the text's writers says, as a paragraph.
fn said(write: impl Fn(&mut std::fmt::Formatter<'_>) -> std::fmt::Result) -> Option<String> {
    let text = std::fmt::from_fn(write).to_string().trim().to_owned();
    if text.is_empty() { None } else { Some(text) }
}
