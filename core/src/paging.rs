//! Keeps results small enough for every client, by cutting lists into pages.

use std::str::FromStr;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde::Serialize;

use crate::{Error, Result};

/// Clients move results of over 50,000 characters out of the model's sight. This much is for the
/// items or content, and the rest for the fields and envelope around them.
pub const RESULT_BUDGET: usize = 44_000;
const PAGE_LENGTH: usize = 100;
/// How many rows to load for a page: the extra one shows that another page follows.
pub const FETCH: u64 = PAGE_LENGTH as u64 + 1;
const MARK: &str = "after:";

/// Cuts `items` down to one page and returns the cursor of the next, if there is one.
pub fn cut<T: Serialize, K: ToString>(items: &mut Vec<T>, key: impl Fn(&T) -> K) -> Option<String> {
    let mut spent = 0;
    let fitting = items.iter().take(PAGE_LENGTH).take_while(|item| {
        spent += cost(item);
        spent <= RESULT_BUDGET
    });
    let length = fitting.count().max(1);
    if length >= items.len() {
        return None;
    }
    items.truncate(length);
    items.last().map(|last| cursor(&key(last).to_string()))
}

/// The cursor that continues after `key`.
pub fn cursor(key: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(format!("{MARK}{key}"))
}

/// The key that a cursor continues after.
pub fn after<K: FromStr>(cursor: Option<&str>) -> Result<Option<K>> {
    let decode = |cursor: &str| {
        let text = String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(cursor.trim()).ok()?).ok()?;
        text.strip_prefix(MARK).filter(|key| !key.contains('\0'))?.parse().ok()
    };
    let unknown = || {
        Error::invalid("`cursor` is not one that this list returned. Leave it out to start again.")
    };
    cursor.map(|cursor| decode(cursor).ok_or_else(unknown)).transpose()
}

/// A tool result holds its data twice: as JSON, and as that JSON escaped into a text block.
fn cost(item: &impl Serialize) -> usize {
    let json = serde_json::to_vec(item).unwrap_or_default();
    2 * (json.len() + 1) + json.iter().filter(|byte| matches!(byte, b'"' | b'\\')).count()
}

/// What one character of a string adds to a tool result, counted as in [`cost`].
pub fn character_cost(character: char) -> usize {
    match character {
        '"' | '\\' => 2 + 4,
        '\n' | '\r' | '\t' => 2 + 3,
        '\0'..' ' => 6 + 7,
        _ => 2 * character.len_utf8(),
    }
}
