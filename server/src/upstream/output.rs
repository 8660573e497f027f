//! What a server prints besides its messages.

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures_util::{Stream, stream};
use serde::Deserialize;
use serde::de::IgnoredAny;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};

use super::lock;

const KEPT_BYTES: usize = 16 * 1024;
const READ_BYTES: usize = 64 * 1024;
/// A longer line goes on to rmcp in pieces, which fails the call that it answers.
const MAX_LINE_BYTES: u64 = 16 << 20;
/// How many objects in one line are tried as the start of a message.
const MAX_NOISY_OBJECTS: usize = 32;

/// The end of a server's error output. A flood costs one copy and no memory.
#[derive(Clone, Default)]
pub struct Tail(Arc<Mutex<VecDeque<u8>>>);

impl Tail {
    fn push(&self, bytes: &[u8]) {
        let mut kept = lock(&self.0);
        kept.extend(&bytes[bytes.len().saturating_sub(KEPT_BYTES)..]);
        let surplus = kept.len().saturating_sub(KEPT_BYTES);
        kept.drain(..surplus);
    }

    pub fn note(&self, line: &str) {
        self.push(format!("[portcullis] {line}\n").as_bytes());
    }

    pub async fn follow(&self, mut stream: impl AsyncRead + Unpin) {
        let mut buffer = vec![0; READ_BYTES];
        while let Ok(length @ 1..) = stream.read(&mut buffer).await {
            self.push(&buffer[..length]);
        }
    }

    pub fn text(&self) -> String {
        let mut kept = lock(&self.0);
        let is_cut = kept.len() == KEPT_BYTES;
        let text = String::from_utf8_lossy(kept.make_contiguous());
        // The cut may have fallen inside a secret, whose remainder would not be recognised.
        let whole = if is_cut {
            text.split_once('\n')
                .map_or("[portcullis] One very long line is not shown.", |(_, rest)| rest)
        } else {
            &text
        };
        whole.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "")
    }

    /// Standard output without the banners and log lines that many servers print there, which go to this tail.
    pub fn messages_in(
        self,
        stdout: impl AsyncRead + Unpin,
    ) -> impl Stream<Item = io::Result<Bytes>> {
        stream::try_unfold(
            (self, BufReader::new(stdout), false),
            async |(tail, mut reader, mut is_inside_message)| {
                loop {
                    let mut piece = Vec::new();
                    if (&mut reader).take(MAX_LINE_BYTES).read_until(b'\n', &mut piece).await? == 0
                    {
                        return Ok(None);
                    }
                    let start = if is_inside_message { Some(0) } else { message_start(&piece) };
                    let noise = piece[..start.unwrap_or(piece.len())].trim_ascii();
                    if !noise.is_empty() {
                        tail.push(&[b"[stdout] ", noise, b"\n"].concat());
                    }
                    if let Some(start) = start {
                        is_inside_message = !piece.ends_with(b"\n");
                        mend_surrogates(&mut piece[start..]);
                        return Ok(Some((
                            Bytes::from(piece).slice(start..),
                            (tail, reader, is_inside_message),
                        )));
                    }
                }
            },
        )
    }
}

#[derive(Deserialize)]
struct Envelope {
    #[serde(rename = "jsonrpc")]
    _version: IgnoredAny,
    method: Option<IgnoredAny>,
}

/// An answer may follow noise that lacks a line break. A request that follows noise is one of ours, being logged.
fn message_start(piece: &[u8]) -> Option<usize> {
    let mut objects = (0..piece.len())
        .filter(|at| piece[*at] == b'{' && piece[at + 1..].trim_ascii_start().starts_with(b"\""));
    // Too long to check here.
    if !piece.ends_with(b"\n") {
        return objects.next();
    }
    objects.take(MAX_NOISY_OBJECTS).find(|start| {
        let (noise, rest) = piece.split_at(*start);
        serde_json::from_slice(rest)
            .is_ok_and(|Envelope { method, .. }| method.is_none() || noise.trim_ascii().is_empty())
    })
}

/// JavaScript writes half a surrogate pair when it cuts a text inside an emoji. rmcp would drop the whole answer.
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
}
