//! A result as one web page that needs no other file, and runs no script.

use crate::report::figures::Figure;
use crate::report::origin::Command;
use crate::report::sections::{Section, Table};
use crate::study::Warning;

/// A page shows no more rows of a table; the CSV files have all.
const MAX_ROWS: usize = 300;

pub(in crate::report) struct Page<'a> {
    pub title: String,
    pub sections: Vec<Section>,
    pub warnings: &'a [Warning],
    pub version: &'a str,
    pub command: Command,
}

fn table(table: &Table) -> String {
    let line = |tag: &str, cells: Vec<String>| {
        let mut html = String::new();
        for (cell, column) in cells.iter().zip(&table.columns) {
            let class = if column.is_number { "" } else { " class=\"label\"" };
            let lines: Vec<String> = cell.split('\n').map(escaped).collect();
            html += &format!("<{tag}{class}>{}</{tag}>", lines.join("<br>"));
        }
        format!("<tr>{html}</tr>\n")
    };
    let rows: String =
        (0..table.rows().min(MAX_ROWS)).map(|row| line("td", table.cells(row))).collect();
    let mut note = table.notes.join(" ");
    if table.rows() > MAX_ROWS {
        note += &format!(
            " Shown are the first {MAX_ROWS} of {} rows; the CSV files have all.",
            table.rows()
        );
    }
    format!(
        "<h2>{}</h2>\n<div class=\"scroll\"><table>\n{}{rows}</table></div>\n<p class=\"note\">{}</p>\n",
        escaped(&table.heading),
        line("th", table.columns.iter().map(|column| column.title.clone()).collect()),
        escaped(&note)
    )
}

fn paragraphs(sentences: &[String]) -> String {
    sentences.iter().map(|sentence| format!("<p>{}</p>\n", escaped(sentence))).collect()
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

impl Page<'_> {
    pub fn to_html(&self, figures: &[Figure]) -> String {
        let mut verdict = String::new();
        let mut tables = String::new();
        for section in &self.sections {
            match section {
                Section::Answer(sentences) => verdict += &paragraphs(sentences),
                Section::Table(own) => tables += &table(own),
                Section::Remarks(sentences) => tables += &paragraphs(sentences),
            }
        }
        let warning = |warning: &Warning| {
            format!("<li><strong>{}</strong>: {}</li>\n", warning.kind, escaped(&warning.message))
        };
        let warnings = match self.warnings {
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
            version = escaped(self.version),
            remark = escaped(self.command.remark.unwrap_or_default()),
            command = escaped(&self.command.line),
        )
    }
}
