//! What a server prints besides its messages.

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures_util::{Stream, stream};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};

use super::lock;

const KEPT_BYTES: usize = 16 * 1024;
const PIECE_BYTES: usize = 64 * 1024;

/// The end of a server's error output. A flood costs one copy and no memory.
#[derive(Clone, Default)]
pub struct Tail(Arc<Mutex<VecDeque<u8>>>);

impl Tail {
    fn push(&self, bytes: &[u8]) {
        let mut kept = lock(&self.0);
        kept.extend(bytes);
        let surplus = kept.len().saturating_sub(KEPT_BYTES);
        kept.drain(..surplus);
    }

    pub fn note(&self, line: &str) {
        self.push(format!("[portcullis] {line}\n").as_bytes());
    }

    pub async fn follow(&self, mut stream: impl AsyncRead + Unpin) {
        let mut buffer = vec![0; PIECE_BYTES];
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
                    if (&mut reader).take(PIECE_BYTES as u64).read_until(b'\n', &mut piece).await?
                        == 0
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

/// A message may follow noise that lacks a line break. A long one may name `jsonrpc` only at its end.
fn message_start(piece: &[u8]) -> Option<usize> {
    let start = piece.iter().position(|byte| *byte == b'{')?;
    (!piece.ends_with(b"\n") || piece[start..].windows(9).any(|window| window == b"\"jsonrpc\""))
        .then_some(start)
}
