use super::{Code, Refusal};
use crate::Core;
use crate::access::Scope;
use crate::text::quoted;

/// The parameters of a request. Unknown ones are ignored, empty ones are absent and repeats are refused.
#[derive(Clone, Default)]
pub struct Params(Vec<(String, String)>);

impl FromIterator<(String, String)> for Params {
    fn from_iter<I: IntoIterator<Item = (String, String)>>(pairs: I) -> Self {
        Self(pairs.into_iter().filter(|(_, value)| !value.is_empty()).collect())
    }
}

impl Params {
    pub fn from_form(form: &[u8]) -> Self {
        url::form_urlencoded::parse(form).into_owned().collect()
    }

    pub(super) fn optional(&self, name: &str) -> Result<Option<&str>, Refusal> {
        let mut values = self.all(name);
        match (values.next(), values.next()) {
            (_, Some(_)) => {
                Err(Code::InvalidRequest.because(format!("The parameter {name} is repeated.")))
            }
            (Some(value), _) if value.contains('\0') => {
                Err(Code::InvalidRequest
                    .because(format!("The parameter {name} has a NUL character.")))
            }
            (value, None) => Ok(value),
        }
    }

    pub(super) fn required(&self, name: &str) -> Result<&str, Refusal> {
        self.optional(name)?.ok_or_else(|| {
            Code::InvalidRequest.because(format!("The parameter {name} is missing."))
        })
    }

    pub(super) fn scope(&self) -> Result<Option<Scope>, Refusal> {
        Ok(self.optional("scope")?.and_then(Scope::widest_in))
    }

    /// Tokens are for one resource only, so there is nothing to bind but to refuse every other.
    /// RFC 8707 lets the parameter repeat.
    pub(super) fn check_resource(&self, core: &Core) -> Result<(), Refusal> {
        match self.all("resource").find(|resource| !core.addresses.is_own_resource(resource)) {
            None => Ok(()),
            Some(other) => Err(Code::InvalidTarget.because(format!(
                "The client asked for {}, but this server's address is {}. Give the client that address.",
                quoted(other),
                core.addresses.mcp_url()
            ))),
        }
    }

    fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(key, _)| key == name).map(|(_, value)| value.as_str())
    }
}
