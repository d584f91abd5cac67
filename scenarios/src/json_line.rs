//! Finds a value's line. serde_json tells positions only in errors, so the walk ends in one.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

/// The line of the key or item that a JSON pointer leads to, or as near as it leads.
pub(crate) fn line_of(text: &str, pointer: &str) -> Option<usize> {
    let path: Vec<_> = pointer.split('/').skip(1).collect();
    let walk = Walk(&path).deserialize(&mut serde_json::Deserializer::from_str(text));
    walk.err().map(|error| error.line())
}

struct Walk<'a>(&'a [&'a str]);

impl<'de> DeserializeSeed<'de> for Walk<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        match self.0 {
            [] => Err(D::Error::custom("here")),
            _ => deserializer.deserialize_any(self),
        }
    }
}

impl<'de> Visitor<'de> for Walk<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object or an array")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(key) = fields.next_key::<String>()? {
            if key == self.0[0] {
                return fields.next_value_seed(Walk(&self.0[1..]));
            }
            fields.next_value::<IgnoredAny>()?;
        }
        Err(A::Error::custom("near"))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        for _ in 0..self.0[0].parse().unwrap_or(0) {
            items.next_element::<IgnoredAny>()?;
        }
        items.next_element_seed(Walk(&self.0[1..])).map(drop)
    }
}
