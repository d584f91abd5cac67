//! Figures, for people.

/// With commas between thousands, and `-` for none.
pub(crate) fn number(value: Option<f64>) -> String {
    let Some(value) = value else {
        return "-".into();
    };
    let mut text = value.to_string();
    let whole = text.find('.').unwrap_or(text.len());
    for place in (1..whole).rev().skip(2).step_by(3) {
        text.insert(place, ',');
    }
    text
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    #[rstest]
    #[case(Some(5.5), "5.5")]
    #[case(Some(694.0), "694")]
    #[case(Some(1469.0), "1,469")]
    #[case(Some(1_234_567.5), "1,234,567.5")]
    #[case(None, "-")]
    fn numbers_are_grouped(#[case] value: Option<f64>, #[case] text: &str) {
        assert_eq!(super::number(value), text);
    }
}
