//! What `templates/survey.html` draws. Each chart has one unit, and one scale.

use serde_json::{Value, json};

use super::published::Published;
use super::render::remark;
use super::tally::Row;
use crate::output::number::number;

/// One chart for each unit that the rows of this table count.
pub(super) fn of_a_table(rows: &[Row]) -> Value {
    let (first, other): (Vec<_>, Vec<_>) =
        (rows.iter()).partition(|row| row.counts_tools == rows[0].counts_tools);
    let charts = [first, other].into_iter().filter(|rows| !rows.is_empty());
    json!({"title": rows[0].table, "charts": Vec::from_iter(charts.map(|rows| chart(&rows)))})
}

fn chart(rows: &[&Row]) -> Value {
    let ends = rows
        .iter()
        .flat_map(|row| bars(row))
        .flat_map(|(.., range)| range);
    // One without an upper end needs room to show that.
    let end = |it: Published| {
        if it.most.is_finite() {
            it.most
        } else {
            it.least + 1.0
        }
    };
    let scale = ends.map(end).fold(1.0, f64::max).ceil();
    let figure = |row: &&Row| {
        let bars = bars(row).map(|(kind, label, range)| {
            let (least, most) = range.map_or((0.0, 0.0), |it| (it.least, it.most));
            json!({
                "kind": kind,
                "label": if label.is_empty() { "-" } else { &label },
                "share": least / scale,
                "spread": (most.min(scale) - least) / scale,
                "is_open_ended": most.is_infinite(),
            })
        });
        let (tone, verdict) = verdict(row);
        json!({
            "id": row.id,
            "label": row.label,
            "tone": tone,
            "verdict": verdict,
            "bars": bars,
            "members": row.members.listed(),
            "more": row.members.more,
        })
    };
    json!({
        "unit": if rows[0].counts_tools { "tools" } else { "endpoints" },
        "scale": number(Some(scale)),
        "figures": Vec::from_iter(rows.iter().map(figure)),
    })
}

fn bars(row: &Row) -> [(&'static str, String, Option<Published>); 3] {
    let exactly = |value: Option<f64>| {
        value.map(|it| Published {
            least: it,
            most: it,
        })
    };
    [
        (
            "published",
            row.published.clone(),
            Published::parse(&row.published),
        ),
        ("planted", number(row.planted), exactly(row.planted)),
        ("reported", number(row.reported), exactly(row.reported)),
    ]
}

fn verdict(row: &Row) -> (&'static str, String) {
    let reported = match row.reported {
        _ if row.misclassified > 0 => return ("wrong", format!("does not match: {}", remark(row))),
        Some(reported) if row.planted.is_some() => reported,
        _ => return ("unchecked", remark(row)),
    };
    let (tone, words) = match Published::parse(&row.published).map(|it| it.allows(reported)) {
        Some(true) => ("right", "matches the published figure"),
        Some(false) => (
            "apart",
            "matches what was planted, but not the published figure",
        ),
        None => ("right", "matches what was planted"),
    };
    (tone, words.into())
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(Some(10.0), Some(10.0), 0, "right")]
    #[case(Some(13.0), Some(13.0), 0, "apart")]
    #[case::two_mistakes_that_cancel(Some(10.0), Some(10.0), 2, "wrong")]
    #[case(None, Some(10.0), 0, "unchecked")]
    #[case(Some(10.0), None, 0, "unchecked")]
    fn only_a_checked_match_is_right(
        #[case] planted: Option<f64>,
        #[case] reported: Option<f64>,
        #[case] misclassified: usize,
        #[case] tone: &str,
    ) {
        let row = json!({"id": "", "table": "", "label": "", "published": "8 to 12", "counts_tools": false,
            "planted": planted, "reported": reported, "misclassified": misclassified});
        assert_eq!(verdict(&serde_json::from_value(row).unwrap()).0, tone);
    }
}
