//! A published figure, which may be a range.

/// The least and the most that the figure allows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Published {
    pub least: f64,
    /// Infinite for a figure such as `3 or more`.
    pub most: f64,
}

impl Published {
    /// None for what is no count, such as `12%` or `about half`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.to_lowercase().replace(',', "");
        let text = text
            .replace(['-', '–', '—'], " to ")
            .replace('+', " or more");
        let number = |word: &str| word.parse().ok().filter(|it: &f64| it.is_finite());
        let (least, most) = match Vec::from_iter(text.split_whitespace())[..] {
            [only] => (number(only)?, number(only)?),
            [least, "or", "more"] | ["at", "least", least] => (number(least)?, f64::INFINITY),
            [most, "or", "fewer" | "less"] | ["at", "most", most] | ["up", "to", most] => {
                (0.0, number(most)?)
            }
            [least, "to" | "or", most] => (number(least)?, number(most)?),
            _ => return None,
        };
        (least <= most).then_some(Self { least, most })
    }

    pub fn allows(self, value: f64) -> bool {
        (self.least..=self.most).contains(&value)
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("1,469", Some((1469.0, 1469.0)))]
    #[case("5.5", Some((5.5, 5.5)))]
    #[case("8 to 12", Some((8.0, 12.0)))]
    #[case("8–12", Some((8.0, 12.0)))]
    #[case("5 or 6", Some((5.0, 6.0)))]
    #[case("3 or more", Some((3.0, f64::INFINITY)))]
    #[case("At most 3", Some((0.0, 3.0)))]
    #[case("12%", None)]
    #[case("3 of 36", None)]
    #[case("NaN", None)]
    #[case("", None)]
    fn a_range_is_read_whole(#[case] text: &str, #[case] range: Option<(f64, f64)>) {
        assert_eq!(Published::parse(text).map(|it| (it.least, it.most)), range);
    }
}
