use crate::{Error, UserId};

/// The error codes of RFC 6749, 7591, 8628 and 8707.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Code {
    InvalidRequest,
    InvalidClient,
    InvalidGrant,
    InvalidTarget,
    UnauthorizedClient,
    UnsupportedGrantType,
    UnsupportedResponseType,
    AccessDenied,
    InvalidRedirectUri,
    InvalidClientMetadata,
    AuthorizationPending,
    ExpiredToken,
}

/// Something wrong with a client's request, in plain words and with its cure.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{description}")]
pub struct Refusal {
    pub code: Code,
    pub description: String,
    /// Whose connection this was about, if that is known.
    pub(super) user: Option<UserId>,
}

/// A fault is kept apart from a refusal, which makes clients throw their tokens away.
#[derive(Debug, thiserror::Error)]
pub enum OAuthError {
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    Other(#[from] Error),
}

impl Code {
    pub fn because(self, description: impl Into<String>) -> Refusal {
        Refusal { code: self, description: description.into(), user: None }
    }
}

impl Refusal {
    pub(super) fn of_user(self, user: UserId) -> Self {
        Self { user: Some(user), ..self }
    }

    /// The description in the characters that `error_description` may have.
    pub fn ascii_description(&self) -> String {
        let spell = |character| match character {
            '"' => '\'',
            ' '..='~' if character != '\\' => character,
            _ => '?',
        };
        self.description.chars().map(spell).collect()
    }
}

impl From<sea_orm::DbErr> for OAuthError {
    fn from(cause: sea_orm::DbErr) -> Self {
        Self::Other(cause.into())
    }
}
