//! A result's tables for a paper. They need the package booktabs, and nothing else.

use std::ops::Range;

use crate::report::number::MISSING;
use crate::report::sections::{Section, Table};

/// A `tabular` cannot break across pages, and a page holds about so many lines.
const MAX_LINES: usize = 40;

/// Letters and marks that LaTeX has only in its T1 fonts, which a document need not have chosen.
const ONLY_IN_T1: &str = "ÐðÞþĄąĐđĘęĮįŊŋŲų«»‹›‚„";
/// The Latin letters that LaTeX does not know.
const UNKNOWN_LETTERS: &str = "ĦħĸĿŀŉŦŧſ";
/// The marks beyond Latin-1 that it knows as they are.
const KNOWN_MARKS: &str = "ȘșȚț‐‑‒–—―‘’“”†‡•…‰€™";

/// The Greek letters and the signs that TeX has a command for in formulas.
const IN_FORMULAS: [(char, &str); 49] = [
    ('±', "pm"),
    ('×', "times"),
    ('≤', "leq"),
    ('≥', "geq"),
    ('≠', "neq"),
    ('≈', "approx"),
    ('∞', "infty"),
    ('√', "surd"),
    ('→', "rightarrow"),
    ('←', "leftarrow"),
    ('∗', "ast"),
    ('∇', "nabla"),
    ('ϕ', "phi"),
    ('ς', "varsigma"),
    ('α', "alpha"),
    ('β', "beta"),
    ('γ', "gamma"),
    ('δ', "delta"),
    ('ε', "varepsilon"),
    ('ζ', "zeta"),
    ('η', "eta"),
    ('θ', "theta"),
    ('ι', "iota"),
    ('κ', "kappa"),
    ('λ', "lambda"),
    ('μ', "mu"),
    ('ν', "nu"),
    ('ξ', "xi"),
    ('π', "pi"),
    ('ρ', "rho"),
    ('σ', "sigma"),
    ('τ', "tau"),
    ('υ', "upsilon"),
    ('φ', "varphi"),
    ('χ', "chi"),
    ('ψ', "psi"),
    ('ω', "omega"),
    ('ϵ', "epsilon"),
    ('Γ', "Gamma"),
    ('Δ', "Delta"),
    ('Θ', "Theta"),
    ('Λ', "Lambda"),
    ('Ξ', "Xi"),
    ('Π', "Pi"),
    ('Σ', "Sigma"),
    ('Υ', "Upsilon"),
    ('Φ', "Phi"),
    ('Ψ', "Psi"),
    ('Ω', "Omega"),
];

/// Text that prints as itself with pdfLaTeX's default fonts. A character that they lack prints as its code point.
fn escaped(text: &str) -> String {
    let mut result = String::new();
    for character in text.chars() {
        result += &match character {
            '{' | '}' | '#' | '$' | '%' | '&' | '_' => format!("\\{character}"),
            '\\' => "\\textbackslash{}".to_owned(),
            '^' => "\\textasciicircum{}".to_owned(),
            '~' => "\\textasciitilde{}".to_owned(),
            '<' | '>' | '|' => format!("${character}$"),
            '−' => "$-$".to_owned(),
            // At the start of a line these would be taken as arguments of the `\\` before.
            '[' | '*' => format!("{{{character}}}"),
            // These would form a ligature with the character before.
            '-' | '`' if result.ends_with(['-', '!', '?', '`']) => format!("{{}}{character}"),
            // In the default fonts this would be a closing quotation mark.
            '"' => "\\texttt{\"}".to_owned(),
            ' '..='~' => character.to_string(),
            _ => beyond_ascii(character),
        };
    }
    result
}

fn beyond_ascii(character: char) -> String {
    let is_latin = ('\u{a0}'..='ž').contains(&character) && !UNKNOWN_LETTERS.contains(character);
    if let Some((_, command)) = IN_FORMULAS.iter().find(|(sign, _)| *sign == character) {
        format!("$\\{command}$")
    } else if ONLY_IN_T1.contains(character) {
        format!("{{\\fontencoding{{T1}}\\selectfont {character}}}")
    } else if is_latin || KNOWN_MARKS.contains(character) {
        character.to_string()
    } else {
        format!("(U+{:04X})", u32::from(character))
    }
}

/// From a text such as "-0.5 ± 2.0e-11".
fn number(text: &str, is_best: bool) -> String {
    if text == MISSING {
        return "--".to_owned();
    }
    let in_math = |number: &str| match number.split_once('e') {
        Some((digits, power)) => format!("{digits} \\cdot 10^{{{power}}}"),
        None => number.to_owned(),
    };
    let math = text.split(" ± ").map(in_math).collect::<Vec<_>>().join(" \\pm ");
    if is_best { format!("{{\\boldmath${math}$}}") } else { format!("${math}$") }
}

pub(in crate::report) fn tables(title: &str, sections: &[Section]) -> String {
    let mut lines = vec![
        format!("% {}", escaped(title)),
        "% Put \\usepackage{booktabs} in the preamble, and \\input this file or copy a table from it.".to_owned(),
        "% Intervals are at 95%. Bold marks the best row of its group, the plug-in aside.".to_owned(),
    ];
    for section in sections {
        let Section::Table(table) = section else { continue };
        for start in (0..table.rows()).step_by(MAX_LINES) {
            lines.push(String::new());
            lines.extend(tabular(table, start..(start + MAX_LINES).min(table.rows())));
        }
    }
    lines.join("\n") + "\n"
}

fn tabular(table: &Table, shown: Range<usize>) -> Vec<String> {
    let columns = &table.columns;
    let alignment: String =
        columns.iter().map(|column| if column.is_number { 'r' } else { 'l' }).collect();
    let across = |text: &str| format!("\\multicolumn{{{}}}{{l}}{{{text}}} \\\\", columns.len());
    let titles: Vec<String> = columns.iter().map(|column| escaped(&column.title)).collect();
    let mut lines = vec![
        format!("\\begin{{tabular}}{{{alignment}}}"),
        across(&escaped(&table.heading)),
        "\\toprule".to_owned(),
        format!("{} \\\\", titles.join(" & ")),
    ];
    for row in shown.clone() {
        if row == shown.start || table.groups.contains(&row) {
            lines.push("\\midrule".to_owned());
        }
        let mut fields = Vec::new();
        for (cell, column) in table.cells(row).iter().zip(columns) {
            fields.push(if column.is_number {
                number(cell, column.best.contains(&row))
            } else {
                escaped(cell)
            });
        }
        lines.push(format!("{} \\\\", fields.join(" & ")));
    }
    lines.push("\\bottomrule".to_owned());
    lines.extend(
        table.notes.iter().map(|note| across(&format!("\\footnotesize {}", escaped(note)))),
    );
    lines.push("\\end{tabular}".to_owned());
    lines
}
