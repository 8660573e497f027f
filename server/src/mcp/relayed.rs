//! An upstream's result on its way to the caller. Its values are passed on as they were written.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};

use super::answer::Answer;
use super::revision::Era;
use crate::upstream::RequestError;

/// From a list of messages down to the annotations of their content.
const PROTOCOL_DEPTH: usize = 4;

type Members<'a> = BTreeMap<String, Cow<'a, RawValue>>;

pub struct Relayed<'a>(Members<'a>);

impl<'a> Relayed<'a> {
    /// `list` names the member that a result of this kind must have.
    pub fn parse(result: &'a str, list: &str) -> Result<Self, RequestError> {
        let mut members = members(result).ok_or(RequestError::Malformed)?;
        members.retain(|key, value| key == "structuredContent" || value.get() != "null");
        if members.get("resultType").is_some_and(|kind| kind.get() != r#""complete""#) {
            return Err(RequestError::Incomplete);
        }
        let is_tool_result =
            members.contains_key("structuredContent") || members.contains_key("isError");
        let items = match members.get(list) {
            Some(items) if items.get().starts_with('[') => without_nulls(items, PROTOCOL_DEPTH),
            // The tool has run, and a refusal of its result could make a model run it again.
            None if list == "content" && is_tool_result => {
                let as_text = |data: &Cow<RawValue>| json!({ "type": "text", "text": data.get() });
                to_raw_value(members.get("structuredContent").map(as_text).as_slice()).ok()
            }
            _ => return Err(RequestError::Malformed),
        };
        members.extend(items.map(|items| (list.into(), Cow::Owned(items))));
        Ok(Self(members))
    }

    pub fn is_error(&self) -> bool {
        self.0.get("isError").is_some_and(|flag| flag.get() == "true")
    }

    /// Drops what describes the upstream's era, which may not be the caller's.
    pub fn into_answer(mut self, era: Era) -> Answer {
        let meta = self.0.remove("_meta");
        let meta = meta.as_ref().and_then(|meta| serde_json::from_str(meta.get()).ok());
        self.0.retain(|key, value| match key.as_str() {
            "resultType" | "ttlMs" | "cacheScope" => false,
            "structuredContent" => era.is_modern() || value.get().starts_with('{'),
            _ => true,
        });
        Answer::of(&self.0).with_meta(meta.unwrap_or_default())
    }
}

fn members(object: &str) -> Option<Members<'_>> {
    let members: BTreeMap<String, &RawValue> = serde_json::from_str(object).ok()?;
    Some(members.into_iter().map(|(key, value)| (key, Cow::Borrowed(value))).collect())
}

/// Some servers write null for what is absent, and strict clients refuse that. `None` if nothing needs to change.
fn without_nulls(json: &RawValue, depth: usize) -> Option<Box<RawValue>> {
    let json = Some(json.get()).filter(|json| depth > 0 && json.contains("null"))?;
    let clean = |value: &mut Cow<RawValue>| {
        if let Some(cleaned) = without_nulls(value, depth - 1) {
            *value = Cow::Owned(cleaned);
        }
    };
    if json.starts_with('[') {
        let items: Vec<&RawValue> = serde_json::from_str(json).ok()?;
        let mut items: Vec<_> = items.into_iter().map(Cow::Borrowed).collect();
        items.iter_mut().for_each(clean);
        return to_raw_value(&items).ok();
    }
    let mut members = members(json)?;
    members.retain(|_, value| value.get() != "null");
    members.iter_mut().filter(|(key, _)| *key != "_meta").for_each(|(_, value)| clean(value));
    to_raw_value(&members).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mended(result: &str) -> Option<String> {
        Relayed::parse(result, "content")
            .ok()
            .map(|relayed| serde_json::to_string(&relayed.0).unwrap())
    }

    #[test]
    fn nulls_go_from_the_protocols_members_and_stay_in_the_servers_own_data() {
        let result = r#"{"content":[{"_meta":{"a":null},"annotations":null,"resource":{"blob":null,"text":"null"}}],
            "isError":null,"resultType":null,"structuredContent":{"a":null}}"#;
        let expected = r#"{"content":[{"_meta":{"a":null},"resource":{"text":"null"}}],"structuredContent":{"a":null}}"#;
        assert_eq!(mended(result).unwrap(), expected);
    }

    #[test]
    fn a_tool_result_may_lack_its_content_but_not_everything() {
        assert_eq!(
            mended(r#"{"content":null,"isError":true}"#).unwrap(),
            r#"{"content":[],"isError":true}"#
        );
        assert_eq!(
            mended(r#"{"structuredContent":[1]}"#).unwrap(),
            r#"{"content":[{"type":"text","text":"[1]"}],"structuredContent":[1]}"#
        );
        for malformed in ["{}", "[]", r#"{"content":"text"}"#] {
            assert_eq!(mended(malformed), None);
        }
    }
}
