//! Finds the messages in a server's standard output, among the banners and log lines that many print there.

use std::borrow::Cow;
use std::io;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};

use crate::upstream::output::Tail;

pub const MAX_LINE_BYTES: usize = 16 << 20;
const READ_BYTES: usize = 64 * 1024;
/// How many objects in one line are tried as the start of a message.
const MAX_NOISY_OBJECTS: usize = 32;
const MAX_OUTLINE_BYTES: usize = 4096;

#[derive(Deserialize)]
pub struct Message<'a> {
    #[serde(rename = "jsonrpc")]
    _version: IgnoredAny,
    #[serde(borrow)]
    pub id: Option<&'a RawValue>,
    pub method: Option<Cow<'a, str>>,
    #[serde(borrow)]
    pub result: Option<&'a RawValue>,
    #[serde(borrow)]
    pub error: Option<&'a RawValue>,
    /// Whether the line was too long, so that only its outline is known.
    #[serde(skip)]
    pub is_cut_short: bool,
}

/// Reads until the output ends. What is no message goes to `tail`.
pub async fn read(
    stdout: impl AsyncRead + Unpin,
    tail: &Tail,
    receive: impl Fn(Message),
) -> io::Result<()> {
    let mut reader = BufReader::with_capacity(READ_BYTES, stdout);
    loop {
        let mut line = next_piece(&mut reader).await?;
        if line.is_empty() {
            return Ok(());
        }
        let is_cut_short = is_unfinished(&line);
        if is_cut_short {
            let mut outline = Outline::default();
            outline.take(&line);
            while is_unfinished(&line) {
                line = next_piece(&mut reader).await?;
                outline.take(&line);
            }
            line = outline.text;
        }
        mend_surrogates(&mut line);
        let line = String::from_utf8_lossy(&line);
        let (noise, message) =
            find_message(&line).map_or((&*line, None), |(noise, found)| (noise, Some(found)));
        if !noise.trim().is_empty() {
            tail.note_output(noise.trim());
        }
        if let Some(message) = message {
            receive(Message { is_cut_short, ..message });
        }
    }
}

async fn next_piece(reader: impl AsyncBufRead + Unpin) -> io::Result<Vec<u8>> {
    let mut piece = Vec::new();
    reader.take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut piece).await.map(|_| piece)
}

fn is_unfinished(piece: &[u8]) -> bool {
    piece.len() == MAX_LINE_BYTES && !piece.ends_with(b"\n")
}

/// An answer may follow noise that lacks a line break. A request that follows noise is one of ours, being logged.
fn find_message(line: &str) -> Option<(&str, Message<'_>)> {
    let objects = line.match_indices('{').map(|(at, _)| line.split_at(at));
    let objects = objects.filter(|(_, rest)| rest[1..].trim_start().starts_with('"'));
    objects.take(MAX_NOISY_OBJECTS).find_map(|(noise, rest)| {
        let message: Message = serde_json::from_str(rest).ok()?;
        (message.method.is_none() || noise.trim().is_empty()).then_some((noise, message))
    })
}

/// A JSON object with its nested objects and arrays emptied, which still says what it answers.
#[derive(Default)]
struct Outline {
    text: Vec<u8>,
    depth: usize,
    is_in_string: bool,
    is_escaped: bool,
}

impl Outline {
    fn take(&mut self, piece: &[u8]) {
        for &byte in piece {
            let depth_before = self.depth;
            match byte {
                _ if self.is_escaped => self.is_escaped = false,
                b'\\' => self.is_escaped = self.is_in_string,
                b'"' if self.depth > 0 => self.is_in_string = !self.is_in_string,
                _ if self.is_in_string => {}
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
            if depth_before.min(self.depth) <= 1 && self.text.len() < MAX_OUTLINE_BYTES {
                self.text.push(byte);
            }
        }
    }
}

/// JavaScript writes half a surrogate pair when it cuts a text inside an emoji. Strict clients would drop the whole answer.
fn mend_surrogates(json: &mut [u8]) {
    let escaped_unit = |json: &[u8], at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix(br"\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut at = 0;
    while let Some(gap) = json.iter().skip(at).position(|byte| *byte == b'\\') {
        at += gap;
        at += match (escaped_unit(json, at), escaped_unit(json, at + 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => 12,
            (Some(0xD800..=0xDFFF), _) => {
                json[at..at + 6].copy_from_slice(br"\ufffd");
                6
            }
            _ => 2,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lone_surrogates_are_replaced() {
        let mut json = *br#""\ud83c\udff0 \ud83c \udff0\u00e9 \\ud83c \ud83c""#;
        mend_surrogates(&mut json);
        assert_eq!(&json, br#""\ud83c\udff0 \ufffd \ufffd\u00e9 \\ud83c \ufffd""#);
    }

    #[test]
    fn an_outline_keeps_the_id_whatever_the_result_holds() {
        let line = br#"[log] {"result":{"id":1,"text":"\\\"}]{","list":[{"id":2}]},"jsonrpc":"2.0","id":3}"#;
        for size in 1..line.len() {
            let mut outline = Outline::default();
            line.chunks(size).for_each(|piece| outline.take(piece));
            assert_eq!(outline.text, br#"[log] {"result":{},"jsonrpc":"2.0","id":3}"#);
        }
    }
}
