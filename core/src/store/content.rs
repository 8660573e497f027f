//! What is learned about an upload as its bytes pass.

use std::fmt::Write;

use sha2::{Digest, Sha256};

use crate::text::quoted;
use crate::{Error, Result};

#[derive(Default)]
pub struct Checksum(Sha256);

impl Checksum {
    pub fn take(&mut self, chunk: &[u8]) {
        self.0.update(chunk);
    }

    pub fn hex(&self) -> String {
        self.0.clone().finalize().iter().fold(String::new(), |mut hex, byte| {
            let _ = write!(hex, "{byte:02x}");
            hex
        })
    }
}

#[derive(Default)]
pub struct Survey {
    pub size: u64,
    pub checksum: Checksum,
    has_invalid_utf8: bool,
    has_nul: bool,
    /// The start of a character that the next chunk must complete.
    unfinished: Vec<u8>,
}

impl Survey {
    pub fn take(&mut self, chunk: &[u8]) {
        self.size += chunk.len() as u64;
        self.checksum.take(chunk);
        if self.has_invalid_utf8 {
            return;
        }
        self.has_nul |= chunk.contains(&0);
        self.unfinished.extend(chunk);
        match std::str::from_utf8(&self.unfinished) {
            Ok(_) => self.unfinished.clear(),
            Err(cut) if cut.error_len().is_none() => {
                self.unfinished.drain(..cut.valid_up_to());
            }
            Err(_) => self.has_invalid_utf8 = true,
        }
    }

    pub fn is_text(&self) -> bool {
        !self.has_invalid_utf8 && !self.has_nul && self.unfinished.is_empty()
    }
}

/// The stated media type in its usual spelling, or else the one that the slug's ending suggests.
pub fn media_type(stated: Option<&str>, slug: &str) -> Result<String> {
    let Some(stated) = stated.map(str::trim).filter(|stated| !stated.is_empty()) else {
        return Ok(mime_guess::from_path(slug).first_or_octet_stream().to_string());
    };
    let is_header_safe =
        stated.len() <= 255 && stated.chars().all(|c| c == ' ' || c.is_ascii_graphic());
    let parsed = stated
        .parse::<mime::Mime>()
        .ok()
        .filter(|mime| is_header_safe && !mime.subtype().as_str().is_empty());
    parsed.map(|mime| mime.to_string()).ok_or_else(|| {
        Error::invalid(format!(
            "{} is not a media type such as \"text/markdown\" or \"image/png\".",
            quoted(stated)
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_text(bytes: &[u8], chunk_size: usize) -> bool {
        let mut survey = Survey::default();
        bytes.chunks(chunk_size).for_each(|chunk| survey.take(chunk));
        survey.is_text()
    }

    #[test]
    fn text_is_recognised_wherever_its_chunks_end() {
        let text = "aé語🦀".as_bytes();
        for chunk_size in 1..=text.len() {
            assert!(is_text(text, chunk_size));
            assert!(!is_text(&text[..text.len() - 1], chunk_size));
            assert!(!is_text(b"caf\xe9 au lait", chunk_size));
            assert!(!is_text(b"a\0b\0", chunk_size));
        }
    }
}
