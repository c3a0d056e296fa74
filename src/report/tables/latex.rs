//! A comparison's tables for a paper. They need the package booktabs, and nothing else.

use std::ops::Range;

use crate::report::number::MISSING;
use crate::report::ranking::Ranking;
use crate::report::ranking_table::{Column, ColumnKind, RankingTable};
use crate::study::Comparison;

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

pub(super) fn tables(result: &Comparison) -> String {
    let mut lines = vec![
        format!("% {}", escaped(&result.title())),
        "% Put \\usepackage{booktabs} in the preamble, and \\input this file or copy a table from it.".to_owned(),
        "% Intervals are at 95%. Bold marks the best row of its group, the plug-in aside.".to_owned(),
    ];
    let has_one_learner = result.cells.len() == result.options.envs.len();
    let select = if has_one_learner {
        Ranking::best_of_each_estimator
    } else {
        Ranking::best_of_each_learner
    };
    for (env, rankings) in result.options.envs.iter().zip(result.rankings()) {
        let Some(table) = RankingTable::new(env, &rankings, select) else { continue };
        for start in (0..table.lines.len()).step_by(MAX_LINES) {
            lines.push(String::new());
            lines.extend(tabular(&table, start..(start + MAX_LINES).min(table.lines.len())));
        }
    }
    lines.join("\n") + "\n"
}

fn tabular(table: &RankingTable<'_>, shown: Range<usize>) -> Vec<String> {
    let columns: Vec<&Column> =
        table.columns.iter().filter(|column| column.kind != ColumnKind::Detail).collect();
    let alignment: String = columns
        .iter()
        .map(|column| if column.kind == ColumnKind::Error { 'r' } else { 'l' })
        .collect();
    let across = |text: &str| format!("\\multicolumn{{{}}}{{l}}{{{text}}} \\\\", columns.len());
    let mut heading = table.heading.clone();
    for column in table.constant_columns.iter().filter(|column| column.kind == ColumnKind::Estimate)
    {
        heading += &format!("; {} {}", column.title, column.texts[0]);
    }
    let titles: Vec<String> = columns.iter().map(|column| escaped(&column.title)).collect();
    let mut lines = vec![
        format!("\\begin{{tabular}}{{{alignment}}}"),
        across(&escaped(&heading)),
        "\\toprule".to_owned(),
        format!("{} \\\\", titles.join(" & ")),
    ];
    let last_label =
        columns.iter().rposition(|column| column.kind != ColumnKind::Error).unwrap_or(0);
    for i in shown.clone() {
        if i == shown.start || table.lines[i].ranking != table.lines[i - 1].ranking {
            lines.push("\\midrule".to_owned());
        }
        let mut fields = Vec::new();
        for column in &columns {
            let is_number = column.kind == ColumnKind::Error;
            fields.push(if is_number {
                number(&column.texts[i], column.is_ranked && table.lines[i].is_best)
            } else {
                escaped(&column.texts[i])
            });
        }
        if table.is_marked(i) {
            fields[last_label] += "$^\\dagger$";
        }
        lines.push(format!("{} \\\\", fields.join(" & ")));
    }
    lines.push("\\bottomrule".to_owned());
    if table.are_all_flagged() {
        lines.push(across(
            "\\footnotesize In every row, the error is not all stationary bias and noise.",
        ));
    } else if shown.into_iter().any(|i| table.is_marked(i)) {
        lines.push(across(
            "\\footnotesize $^\\dagger$The error is not all stationary bias and noise.",
        ));
    }
    lines.push("\\end{tabular}".to_owned());
    lines
}
