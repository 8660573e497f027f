use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha512;
use subtle::ConstantTimeEq;

use super::OpenError;
use crate::secret;

/// The installation's secret, from which others are derived.
pub struct ServerKey(Hmac<Sha512>);

impl ServerKey {
    pub fn new(key: &str) -> Result<Self, OpenError> {
        let key = key.trim();
        if key.chars().count() < 32 {
            return Err(OpenError::ShortKey);
        }
        Hmac::new_from_slice(key.as_bytes()).map(Self).map_err(|_| OpenError::ShortKey)
    }

    /// Bytes that only a holder of the key can compute, and that serve no other `purpose`.
    pub fn derive(&self, purpose: &str, parts: &[&[u8]]) -> [u8; 64] {
        let mut mac = self.0.clone();
        for part in [purpose.as_bytes()].iter().chain(parts) {
            mac.update(&(part.len() as u64).to_be_bytes());
            mac.update(part);
        }
        mac.finalize().into_bytes().into()
    }

    /// What a database keeps to recognise its key by.
    pub fn check_value(&self) -> Vec<u8> {
        self.derive("key check", &[]).to_vec()
    }

    /// As [`derive`](Self::derive), spelled like the random part of a secret.
    pub fn sign(&self, purpose: &str, parts: &[&[u8]]) -> String {
        secret::spell(&self.derive(purpose, parts)[..secret::BODY_LENGTH])
    }

    pub fn verify(&self, purpose: &str, parts: &[&[u8]], signature: &str) -> bool {
        self.sign(purpose, parts).as_bytes().ct_eq(signature.as_bytes()).into()
    }
}
