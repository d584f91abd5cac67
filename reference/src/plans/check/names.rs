//! The names that the tester gives to what it creates, so that an owner can find and remove it.

use serde_json::Value;

pub struct Names {
    prefix: String,
    given: usize,
}

impl Names {
    /// A server may refuse a name twice, so each run needs a number of its own.
    pub fn new(run: u64) -> Self {
        // Spreads neighbouring numbers over the six digits.
        let run = run.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40;
        Self {
            prefix: format!("ccheck-{run:06x}-"),
            given: 0,
        }
    }

    /// A name of this run with a fixed ending.
    pub fn of(&self, ending: &str) -> String {
        format!("{}{ending}", self.prefix)
    }

    /// Gives one new name to each text in `arguments` that has a name of this run, since a server
    /// may refuse a name twice. None if there is no such text.
    pub fn renew(&mut self, arguments: &mut Value) -> Option<String> {
        let name = self.of(&(self.given + 1).to_string());
        self.replace(arguments, &name).then_some(())?;
        self.given += 1;
        Some(name)
    }

    pub fn are_in(&self, arguments: &Value) -> bool {
        arguments.to_string().contains(&self.prefix)
    }

    fn replace(&self, value: &mut Value, name: &str) -> bool {
        let in_any = |found, it: &mut Value| self.replace(it, name) | found;
        match value {
            Value::String(text) if text.starts_with(&self.prefix) => {
                name.clone_into(text);
                true
            }
            Value::Array(items) => items.iter_mut().fold(false, in_any),
            Value::Object(fields) => fields.values_mut().fold(false, in_any),
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_call_gets_a_name_of_its_own() {
        let mut names = Names::new(7);
        let mut arguments = json!({ "note": { "title": names.of("0") }, "tag": "red" });
        assert_eq!(names.renew(&mut arguments), Some(names.of("1")));
        assert_eq!(names.renew(&mut arguments), Some(names.of("2")));
        assert_eq!(
            arguments,
            json!({ "note": { "title": names.of("2") }, "tag": "red" })
        );
        assert_eq!(names.renew(&mut json!({ "tag": "red" })), None);
        assert_ne!(Names::new(8).of(""), names.of(""));
    }
}
