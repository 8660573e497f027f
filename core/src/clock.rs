//! Time, which is injected so that tests can move it.

use std::borrow::Cow;
use std::fmt;
use std::ops::{Add, Sub};
use std::time::Duration;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Serialize, Serializer};
use time::format_description::well_known::{Iso8601, Rfc3339};
use time::{Date, OffsetDateTime, PrimitiveDateTime};

use crate::{Error, Result};

pub trait Clock: Send + Sync {
    fn now(&self) -> Timestamp;
}

pub struct SystemClock;

impl Clock for SystemClock {
    #[expect(clippy::disallowed_methods, reason = "the one place that reads the wall clock")]
    fn now(&self) -> Timestamp {
        Timestamp(0)
            + std::time::SystemTime::now().duration_since(std::time::UNIX_EPOCH).unwrap_or_default()
    }
}

/// Milliseconds since 1970, shown as RFC 3339 in UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, sea_orm::DeriveValueType)]
pub struct Timestamp(pub i64);

impl Timestamp {
    /// The time from `earlier` to this moment, or zero if it is not earlier.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis((self.0 - earlier.0).try_into().unwrap_or(0))
    }

    pub fn utc(self) -> OffsetDateTime {
        OffsetDateTime::UNIX_EPOCH.saturating_add(time::Duration::seconds(self.0.div_euclid(1000)))
    }

    /// Reads an `expiresAt` argument. A time without an offset is UTC, and a date means its end.
    pub(crate) fn parse_expiry(text: &str, now: Self) -> Result<Self> {
        let iso = text.trim().to_ascii_uppercase().replacen(' ', "T", 1);
        let parsed = OffsetDateTime::parse(&iso, &Iso8601::PARSING)
            .or_else(|_| {
                PrimitiveDateTime::parse(&iso, &Iso8601::PARSING).map(PrimitiveDateTime::assume_utc)
            })
            .or_else(|_| {
                Date::parse(&iso, &Iso8601::PARSING)
                    .map(|date| date.with_time(time::macros::time!(23:59:59)).assume_utc())
            })
            .map_err(|_| {
                Error::invalid(format!(
                    "`expiresAt` must be a time such as {}.",
                    now + Duration::from_hours(24)
                ))
            })?;
        let expiry = Self(parsed.unix_timestamp() * 1000);
        if expiry <= now {
            return Err(Error::invalid(format!("`expiresAt` is in the past: it is now {now}.")));
        }
        Ok(expiry)
    }
}

fn millis(duration: Duration) -> i64 {
    duration.as_millis().try_into().unwrap_or(i64::MAX)
}

impl Add<Duration> for Timestamp {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(millis(duration)))
    }
}

impl Sub<Duration> for Timestamp {
    type Output = Self;

    fn sub(self, duration: Duration) -> Self {
        Self(self.0.saturating_sub(millis(duration)))
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = *b"1970-01-01T00:00:00Z";
        self.utc().format_into(&mut text.as_mut_slice(), &Rfc3339).map_err(|_| fmt::Error)?;
        f.write_str(str::from_utf8(&text).map_err(|_| fmt::Error)?)
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl JsonSchema for Timestamp {
    fn schema_name() -> Cow<'static, str> {
        "Timestamp".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "format": "date-time" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expiry_is_read_as_people_and_models_write_it() {
        for (text, expected) in [
            ("2030-05-01T12:00:00Z", "2030-05-01T12:00:00Z"),
            ("2030-05-01t14:00:00.250+02:00", "2030-05-01T12:00:00Z"),
            (" 2030-05-01 12:00 ", "2030-05-01T12:00:00Z"),
            ("2030-05-01", "2030-05-01T23:59:59Z"),
        ] {
            assert_eq!(Timestamp::parse_expiry(text, Timestamp(0)).unwrap().to_string(), expected);
        }
    }

    #[test]
    fn an_ambiguous_or_past_expiry_is_refused() {
        for text in ["01/02/2030", "tomorrow", "1969-01-01"] {
            assert!(Timestamp::parse_expiry(text, Timestamp(0)).is_err(), "{text}");
        }
    }
}
