//! Reads arguments as models really send them: in any letter case, with null or nothing for what
//! is absent, and with numbers, lists or the whole object as strings.
//!
//! Nothing is guessed. An unknown argument is an error, since ignoring `projectId` would write to
//! the wrong project.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, Deserialize, DeserializeOwned, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::Schema;
use crate::text::{excerpt, quoted};
use crate::{Error, Result};

const MAX_ARGUMENTS: usize = 64;
/// Parsed JSON takes many times the memory of its text, so only strings may be longer than this.
const MAX_STRUCTURE_BYTES: usize = 64 * 1024;

#[derive(Default)]
pub struct Arguments<'a> {
    json: Option<&'a str>,
    texts: Vec<(String, String)>,
}

impl<'a> Arguments<'a> {
    /// From a JSON object, which is not parsed until the call has been allowed.
    pub fn json(json: Option<&'a str>) -> Self {
        Self { json, texts: Vec::new() }
    }

    /// Adds arguments from a path or query string.
    pub fn with_texts(mut self, texts: impl IntoIterator<Item = (String, String)>) -> Self {
        self.texts.extend(texts);
        self
    }

    pub fn read<T: DeserializeOwned>(self, schema: &Schema) -> Result<T> {
        let mut known = Known {
            properties: schema.get("properties").and_then(Value::as_object),
            values: Map::new(),
        };
        let json =
            self.json.map(str::trim).filter(|json| !matches!(*json, "" | "null" | "[]" | "\"\""));
        if let Some(json) = json {
            let not_an_object = |cause: serde_json::Error| {
                Error::invalid(format!(
                    "The arguments must be a JSON object: {}.",
                    excerpt(&cause.to_string(), 200)
                ))
            };
            let json = if json.starts_with('"') {
                Cow::Owned(serde_json::from_str::<String>(json).map_err(not_an_object)?)
            } else {
                Cow::Borrowed(json)
            };
            for (name, value) in serde_json::from_str::<Members>(&json).map_err(not_an_object)?.0 {
                known.add(&name, Given::of(&name, value)?)?;
            }
        }
        for (name, text) in self.texts {
            known.add(&name, Given::Text(text))?;
        }

        let required = schema
            .get("required")
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
            .filter_map(Value::as_str);
        let missing: Vec<_> = required.filter(|name| !known.values.contains_key(*name)).collect();
        serde_json::from_value(Value::Object(known.values)).map_err(|cause| {
            match missing.as_slice() {
                [] => {
                    Error::invalid(format!("The arguments do not fit the tool's schema: {cause}."))
                }
                missing => Error::invalid(format!("Missing: {}.", list(missing.iter()))),
            }
        })
    }
}

struct Known<'s> {
    properties: Option<&'s Schema>,
    values: Map<String, Value>,
}

impl Known<'_> {
    fn add(&mut self, name: &str, given: Given) -> Result<()> {
        // Some clients invent an argument for a tool that has none.
        let Some(properties) = self.properties.filter(|properties| !properties.is_empty()) else {
            return Ok(());
        };
        let Some((name, property)) = properties.iter().find(|(known, _)| is_same_name(known, name))
        else {
            if given.is_blank() || is_same_name("project", name) {
                return Ok(());
            }
            return Err(Error::invalid(format!(
                "There is no argument {}. The arguments are {}.",
                quoted(name),
                list(properties.keys())
            )));
        };
        let takes_empty_text = property["minLength"] == 0 && matches!(given, Given::Text(_));
        if given.is_blank() && !takes_empty_text {
            return Ok(());
        }
        let value = given.fit(property).ok_or_else(|| {
            Error::invalid(format!("`{name}` must be {}.", expectation(property)))
        })?;
        if self.values.get(name).is_some_and(|earlier| *earlier != value) {
            return Err(Error::invalid(format!("`{name}` is given twice, with different values.")));
        }
        self.values.insert(name.clone(), value);
        Ok(())
    }
}

enum Given<'a> {
    Text(String),
    /// Any JSON but a string, as it was written.
    Other(&'a str),
}

impl<'a> Given<'a> {
    fn of(name: &str, value: &'a RawValue) -> Result<Self> {
        if !value.get().starts_with('"') {
            return Ok(Self::Other(value.get()));
        }
        serde_json::from_str(value.get()).map(Self::Text).map_err(|cause| {
            Error::invalid(format!("{} is not valid Unicode: {cause}.", quoted(name)))
        })
    }

    fn is_blank(&self) -> bool {
        match self {
            Self::Text(text) => text.trim().is_empty(),
            Self::Other(json) => *json == "null",
        }
    }

    fn fit(self, property: &Value) -> Option<Value> {
        let text = match self {
            Self::Text(text) => Cow::Owned(text),
            Self::Other(json) => Cow::Borrowed(json),
        };
        if let Some(choices) = property["enum"].as_array() {
            return choices
                .iter()
                .find(|choice| {
                    choice.as_str().is_some_and(|choice| choice.eq_ignore_ascii_case(text.trim()))
                })
                .cloned();
        }
        match property["type"].as_str()? {
            "string" => Some(text.into_owned().into()),
            _ if text.len() > MAX_STRUCTURE_BYTES => None,
            "boolean" => text.trim().to_ascii_lowercase().parse::<bool>().ok().map(Value::from),
            "integer" => text.trim().trim_end_matches(".0").parse::<u64>().ok().map(Value::from),
            "array" if text.trim_start().starts_with('[') => {
                serde_json::from_str::<Vec<String>>(&text).ok().map(Value::from)
            }
            "array" => Some(text.split_whitespace().collect()),
            _ => None,
        }
    }
}

fn expectation(property: &Value) -> String {
    match (property["enum"].as_array(), property["type"].as_str()) {
        (Some(choices), _) => format!("one of {}", list(choices.iter().filter_map(Value::as_str))),
        (_, Some("boolean")) => "true or false".into(),
        (_, Some("integer")) => "a whole number, not below 0".into(),
        _ => "a short list of strings".into(),
    }
}

/// `contentType`, `content_type` and `Content-Type` are one name.
fn is_same_name(a: &str, b: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes()
            .filter(|byte| !matches!(byte, b'_' | b'-'))
            .map(|byte| byte.to_ascii_lowercase())
    }
    letters(a).eq(letters(b))
}

fn list(names: impl Iterator<Item = impl fmt::Display>) -> String {
    names.map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

/// The members of an object in order, repeats included, with their values unparsed.
struct Members<'a>(Vec<(String, &'a RawValue)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            if self.0.len() == MAX_ARGUMENTS {
                return Err(de::Error::custom(format_args!(
                    "it has more than {MAX_ARGUMENTS} members"
                )));
            }
            self.0.push(member);
        }
        Ok(self)
    }
}
