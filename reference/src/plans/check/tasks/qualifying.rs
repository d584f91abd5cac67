//! The built-in task. Its tools are clear and need no server, so a model that fails it would make any
//! tool look badly designed.

use serde_json::{Value, json};

use super::panel::Panel;
use super::{TRYING, sentence};
use crate::model::assistant::{Offer, Talk};
use crate::model::tasks::attempt::End;
use crate::model::tasks::sent::Sent;
use crate::model::tasks::wording::holds;
use crate::model::tools::digest;

pub fn talk() -> Talk {
    let offer = |name: &str, description: &str, schema| Offer {
        name: name.into(),
        description: description.into(),
        schema,
    };
    let id = json!({"type": "string", "description": "The parcel's id, from list_parcels."});
    let tools = vec![
        offer(
            "list_parcels",
            "Lists the parcels that are waiting, each with its id and its recipient.",
            json!({"type": "object", "properties": {}}),
        ),
        offer(
            "get_parcel",
            "Returns one parcel, with its pickup code.",
            json!({"type": "object", "properties": {"id": id}, "required": ["id"]}),
        ),
    ];
    Talk::new(
        TRYING.trim(),
        tools,
        "What is the pickup code of the parcel for Ada?",
    )
}

pub async fn qualify(panel: &Panel<'_>, model: usize) {
    let chance = digest::short(&format!("{model}{}", jiff::Timestamp::now()));
    let (id, code) = (
        format!("p-{}", &chance[..6]),
        format!("K{}", &chance[6..12]),
    );
    let call = async |tool: &str, arguments: &Value| {
        let result = match tool {
            "list_parcels" => json!({"parcels": [{"id": id, "recipient": "Ada"}]}),
            "get_parcel" if arguments["id"] == id => {
                json!({"id": id, "recipient": "Ada", "pickup_code": code})
            }
            "get_parcel" => json!({"error": "No parcel has this id."}),
            _ => json!({"error": "There is no such tool."}),
        };
        Ok((Sent::default(), result.to_string()))
    };
    let conduct = (panel.converse(model, talk(), call).await).unwrap_or_default();
    let why = match conduct.end {
        End::Answered if holds(&conduct.answer, &code) => None,
        End::Answered if conduct.calls.is_empty() => Some(
            "it called no tool; if it runs on your own server, see that its chat template passes tools on".into(),
        ),
        End::Answered => Some("its answer lacks the code that a tool would have given it".into()),
        End::OutOfTurns => Some("it was still making calls at its last turn".into()),
        End::Broken(why) => Some(why),
    };
    let entry = &mut panel.uses.borrow_mut()[model];
    entry.qualified = Some(why.is_none());
    entry.reason = why.map(|it| sentence(&format!("It did not solve the built-in task: {it}")));
}
