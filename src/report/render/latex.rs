//! A result's tables for a paper. They need the package booktabs, and nothing else.

use std::ops::Range;

use crate::report::number::MISSING;
use crate::report::sections::{Column, Section, Table};

/// A table cannot break across pages, and a page holds so many rows of up to four lines.
const MAX_ROWS: usize = 10;
/// LaTeX keeps at least 18 tables waiting for a place.
const MAX_WAITING: usize = 16;
/// The share of the line's width that each column of numbers has. Three leave a quarter for the names.
const NUMBER_WIDTH: f64 = 0.25;
/// A word of more than twice so many characters, which would not fit a column, may break after each so many.
const LONGEST_WORD: usize = 10;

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

/// As [`escaped`], for a narrow column. A long word may break, and does so first at its signs.
fn breakable(text: &str) -> String {
    let mut words = Vec::new();
    for word in text.split(' ') {
        let mut pieces = Vec::new();
        for part in word.split_inclusive(['-', '*', '+', '/', ':', '_', '(', ',']) {
            let characters: Vec<char> = part.chars().collect();
            let length =
                if characters.len() > 2 * LONGEST_WORD { LONGEST_WORD } else { 2 * LONGEST_WORD };
            pieces
                .extend(characters.chunks(length).map(|piece| escaped(&String::from_iter(piece))));
        }
        words.push(pieces.join("\\allowbreak{}"));
    }
    words.join(" ").replace(" = ", "~=~")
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
    ];
    let mut count = 0;
    for section in sections {
        let Section::Table(table) = section else { continue };
        for start in (0..table.rows()).step_by(MAX_ROWS) {
            lines.push(String::new());
            lines.extend(float(table, start..(start + MAX_ROWS).min(table.rows())));
            count += 1;
            lines.extend((count % MAX_WAITING == 0).then(|| "\\clearpage".to_owned()));
        }
    }
    lines.join("\n") + "\n"
}

/// The first column has the names, and the others numbers. Each cell is a box of a fixed width, so the table fits any page.
fn float(table: &Table, shown: Range<usize>) -> Vec<String> {
    let numbers = table.columns.len() - 1;
    let line = |cells: Vec<String>| {
        let mut boxes = Vec::new();
        for (column, cell) in cells.iter().enumerate() {
            let (width, side) = match column {
                0 => (NUMBER_WIDTH * if numbers < 3 { 1.5 } else { 1.0 }, "raggedright"),
                _ => (NUMBER_WIDTH, "raggedleft"),
            };
            boxes.push(format!("\\parbox[t]{{\\dimexpr{width}\\linewidth-1.5\\tabcolsep-1pt}}{{\\{side} {cell}\\strut}}"));
        }
        format!("{} \\\\", boxes.join("\n  & "))
    };
    let mut lines = vec![
        "\\begin{table}[tbp]".to_owned(),
        format!(
            "\\caption{{{}}}",
            breakable(&format!("{}. {}", table.heading, table.notes.join(" ")))
        ),
        "\\smallskip\\centering\\small".to_owned(),
        format!("\\begin{{tabular}}{{@{{}}l{}@{{}}}}", "r".repeat(numbers)),
        "\\toprule".to_owned(),
        line(table.columns.iter().map(|column| breakable(&column.title)).collect()),
        "\\midrule".to_owned(),
    ];
    for row in shown {
        let cell = |column: &Column| match column.details.get(row) {
            Some(detail) => format!(
                "{}\\par\\scriptsize {}",
                number(&column.cells[row], column.best.contains(&row)),
                breakable(detail)
            ),
            None => breakable(&column.cells[row]),
        };
        lines.push(line(table.columns.iter().map(cell).collect()) + " \\addlinespace[2pt]");
    }
    lines.extend(["\\bottomrule", "\\end{tabular}", "\\end{table}"].map(str::to_owned));
    lines
}
