//! Numbers as spreadsheets and people write them.

/// The decimal mark. The other sign, a space or an apostrophe may then group thousands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Decimal {
    Point,
    Comma,
}

impl Decimal {
    fn marks(self) -> (char, char) {
        if self == Self::Point { ('.', ',') } else { (',', '.') }
    }

    /// Digits with a sign, a mark and an exponent, and nothing else.
    pub fn parse_plain(self, text: &str) -> Option<f64> {
        let (mark, _) = self.marks();
        let is_plain = text.chars().all(|c| c.is_ascii_digit() || c == mark || "+-eE".contains(c));
        text.replace(mark, ".").parse().ok().filter(|_| is_plain)
    }

    /// Also with grouped thousands, as a percentage, as a fraction such as 1/3, or in brackets for a negative one.
    pub fn parse(self, text: &str) -> Option<f64> {
        let text = text.trim();
        if let Some(number) = self.parse_plain(text) {
            return Some(number);
        }
        let text = text.replace(['−', '–'], "-");
        if let Some((above, below)) = text.split_once('/') {
            let fraction = self.grouped(above)? / self.grouped(below)?;
            return fraction.is_finite().then_some(fraction);
        }
        if let Some(percent) = text.strip_suffix('%') {
            // Shifted as text, since 0.07 is not 7 / 100 to the last bit.
            return format!("{}e-2", self.grouped(percent)?).parse().ok();
        }
        match text.strip_prefix('(').and_then(|text| text.strip_suffix(')')) {
            Some(loss) => self.grouped(loss).filter(|&x| x >= 0.0).map(|x| -x),
            None => self.grouped(&text),
        }
    }

    fn grouped(self, text: &str) -> Option<f64> {
        let text = text.trim();
        let (mark, separator) = self.marks();
        let (whole, rest) = text.split_at(text.find(mark).unwrap_or(text.len()));
        let groups: Vec<&str> = whole
            .split(|c: char| c == separator || c.is_whitespace() || "'’".contains(c))
            .collect();
        let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
        let first = groups[0].trim_start_matches(['+', '-']);
        let is_grouped = (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && groups[1..].iter().all(|group| group.len() == 3 && is_digits(group));
        (groups.len() == 1 || is_grouped).then(|| self.parse_plain(&(groups.concat() + rest)))?
    }
}

/// What a file's numbers say about its mark.
pub(super) enum Evidence<T> {
    For(Decimal),
    /// This number has two readings, and no other has only one.
    Ambiguous(T),
}

/// The mark that the first number with only one reading has. Where commas part the fields, a lone point is a decimal one.
pub(super) fn detect_decimal_mark<'a, T>(
    numbers: impl Iterator<Item = (&'a str, T)>,
    commas_part: bool,
) -> Evidence<T> {
    let mut doubtful = None;
    for (text, place) in numbers {
        match (Decimal::Point.parse(text), Decimal::Comma.parse(text)) {
            (Some(_), None) => return Evidence::For(Decimal::Point),
            (None, Some(_)) => return Evidence::For(Decimal::Comma),
            (Some(one), Some(other)) if one != other && (!commas_part || text.contains(',')) => {
                doubtful = doubtful.or(Some(place))
            }
            _ => {}
        }
    }
    doubtful.map_or(Evidence::For(Decimal::Point), Evidence::Ambiguous)
}

#[cfg(test)]
mod tests {
    use super::Decimal::{Comma, Point};

    #[test]
    fn each_spelling_has_its_value_or_none() {
        let cases = [
            ("0.300", Some(0.3), None),
            ("0,25", None, Some(0.25)),
            ("1.234", Some(1.234), Some(1234.0)),
            ("-10,000.5", Some(-10000.5), None),
            ("10\u{a0}000,5", None, Some(10000.5)),
            ("1,5E-03", None, Some(0.0015)),
            ("−7 %", Some(-0.07), Some(-0.07)),
            ("1/4", Some(0.25), Some(0.25)),
            ("(5)", Some(-5.0), Some(-5.0)),
            ("1 2", None, None),
            ("1/0", None, None),
            ("nan", None, None),
            ("", None, None),
        ];
        for (text, point, comma) in cases {
            assert_eq!((Point.parse(text), Comma.parse(text)), (point, comma), "{text}");
        }
    }
}
