//! The format of every secret: a prefix, 200 random bits in base 32, and a CRC-32 in hexadecimal.

use std::fmt;

use serde::Serialize;
use sha2::{Digest, Sha256};

const ALPHABET: &[u8; 32] = b"abcdefghijklmnopqrstuvwxyz234567";
const CHECKSUM_LENGTH: usize = 8;
pub const BODY_LENGTH: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Personal,
    Access,
    Refresh,
    ClientSecret,
    Code,
    Consent,
    Share,
    Invitation,
}

impl Kind {
    fn prefix(self) -> &'static str {
        match self {
            Self::Personal => "pc_",
            Self::Access => "pca_",
            Self::Refresh => "pcr_",
            Self::ClientSecret => "pcs_",
            Self::Code => "pcc_",
            Self::Consent => "pcf_",
            Self::Share => "pcl_",
            Self::Invitation => "pci_",
        }
    }

    pub fn has_prefix(self, text: &str) -> bool {
        text.starts_with(self.prefix())
    }

    /// The random part of `text`, if it is a secret of this kind with a correct checksum.
    pub fn body(self, text: &str) -> Option<&str> {
        let (signed, sum) = text.split_at_checked(text.len().checked_sub(CHECKSUM_LENGTH)?)?;
        signed.strip_prefix(self.prefix()).filter(|_| checksum(signed) == sum)
    }
}

/// A secret in the clear, on its way to its holder. It has no `Display` and no SQL value.
#[derive(Clone, Serialize, schemars::JsonSchema)]
#[serde(transparent)]
pub struct Secret(String);

impl Secret {
    pub(crate) fn generate(kind: Kind) -> Self {
        Self::with_body(kind, &random_text::<BODY_LENGTH>())
    }

    pub(crate) fn with_body(kind: Kind, body: &str) -> Self {
        let signed = format!("{}{body}", kind.prefix());
        Self(format!("{signed}{}", checksum(&signed)))
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    pub(crate) fn hash(&self) -> Vec<u8> {
        hash(&self.0)
    }

    /// Enough to recognise the secret by. It is part of the checksum.
    pub(crate) fn hint(&self) -> String {
        format!("…{}", &self.0[self.0.len() - 4..])
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(…)")
    }
}

/// What the database keeps of a secret.
pub fn hash(secret: &str) -> Vec<u8> {
    Sha256::digest(secret).to_vec()
}

pub fn random_text<const LENGTH: usize>() -> String {
    spell(&rand::random::<[u8; LENGTH]>())
}

/// Spells five bits of each byte as a letter or digit.
pub fn spell(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| char::from(ALPHABET[usize::from(byte % 32)])).collect()
}

fn checksum(signed: &str) -> String {
    format!("{:08x}", crc32fast::hash(signed.as_bytes()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_secret_is_recognised_as_its_own_kind_only() {
        let secret = Secret::generate(Kind::Access);
        assert_eq!(Kind::Access.body(secret.expose()).map(str::len), Some(BODY_LENGTH));
        assert_eq!(Kind::Personal.body(secret.expose()), None);
    }

    #[test]
    fn any_one_changed_character_fails_the_checksum() {
        let secret = Secret::generate(Kind::Personal);
        for position in 0..secret.0.len() {
            let mut typo = secret.0.clone();
            typo.replace_range(position..=position, "é");
            assert_eq!(Kind::Personal.body(&typo), None);
        }
    }

    #[test]
    fn debug_output_hides_the_secret() {
        let secret = Secret::generate(Kind::Personal);
        assert!(!format!("{secret:?}").contains("pc_"));
    }

    proptest! {
        #[test]
        fn a_body_comes_back_from_its_secret_and_from_nothing_else(body in "[a-z2-7]{40}", noise in ".{1,12}") {
            let secret = Secret::with_body(Kind::Personal, &body);
            prop_assert_eq!(Kind::Personal.body(secret.expose()), Some(&*body));
            for altered in [format!("{}{noise}", secret.0), format!("{noise}{}", secret.0), format!("pc_{noise}")] {
                prop_assert_eq!(Kind::Personal.body(&altered), None);
            }
        }
    }
}
