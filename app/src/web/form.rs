use axum::extract::{FromRequest, RawForm, Request};
use axum::http::StatusCode;
use portcullis_core::Error;
use serde::de::{DeserializeOwned, IntoDeserializer, value};

use super::Problem;

/// Room for an access form with every tool and project chosen.
const MAX_FIELDS: usize = 4096;

/// A posted form, or the query of a GET. A missing field is empty, and is refused by core's own rules.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Fields(Vec<(String, String)>);

impl<S: Send + Sync> FromRequest<S> for Fields {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self, Problem> {
        let form = RawForm::from_request(request, state).await;
        let RawForm(bytes) = form.map_err(|cause| match cause.status() {
            StatusCode::PAYLOAD_TOO_LARGE => Error::TooLarge("The form is too large.".into()),
            _ => Error::invalid(format!("The form could not be read. {cause}")),
        })?;
        let mut fields = url::form_urlencoded::parse(&bytes).into_owned();
        let kept = fields.by_ref().take(MAX_FIELDS).collect();
        match fields.next() {
            None => Ok(Self(kept)),
            Some(_) => Err(Error::TooLarge(format!("A form may have {MAX_FIELDS} fields.")).into()),
        }
    }
}

impl IntoIterator for Fields {
    type Item = (String, String);
    type IntoIter = std::vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl Fields {
    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.0.insert(0, (name.into(), value.into()));
        self
    }

    /// The first value of each of these fields, where it is no longer than an address can be.
    pub fn only(&self, names: &[&str]) -> Self {
        const LONGEST: usize = 8192;
        let kept = names.iter().filter(|name| (1..=LONGEST).contains(&self.get(name).len()));
        kept.fold(Self::default(), |fields, name| fields.with(name, self.get(name)))
    }

    pub fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn get(&self, name: &str) -> &str {
        self.all(name).next().unwrap_or_default()
    }

    pub fn filled(&self, name: &str) -> Option<String> {
        Some(self.get(name)).filter(|value| !value.trim().is_empty()).map(String::from)
    }

    /// A field that holds a variant of an enum.
    pub fn choice<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        T::deserialize(IntoDeserializer::<value::Error>::into_deserializer(self.get(name))).ok()
    }
}

/// `path` with those of the parameters that are not empty.
pub fn with_query(path: &str, parameters: &[(&str, &str)]) -> String {
    let filled = parameters.iter().filter(|(_, value)| !value.is_empty());
    match url::form_urlencoded::Serializer::new(String::new())
        .extend_pairs(filled)
        .finish()
        .as_str()
    {
        "" => path.into(),
        query => format!("{path}?{query}"),
    }
}
