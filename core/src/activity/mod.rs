//! What has happened: a record of each tool call, and of each security event.

pub mod chart;
pub(crate) mod digest;
mod events;
mod expiry;
pub mod export;
pub mod history;
mod recorder;
mod selection;

use std::time::Duration;

use schemars::JsonSchema;
use sea_orm::{DeriveActiveEnum, EnumIter};
use serde::{Deserialize, Serialize};

pub(crate) use events::record_event;
pub use events::{Event, EventKind, recent_events};
pub(crate) use expiry::forget_before;
pub(crate) use recorder::{Recorder, Slot};
pub use selection::{Filter, Selection};

use crate::Error;

pub const RETENTION: Duration = Duration::from_hours(30 * 24);

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    EnumIter,
    DeriveActiveEnum,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[sea_orm(rs_type = "String", db_type = "Text", rename_all = "snake_case")]
pub enum Outcome {
    Ok,
    Error,
    Denied,
    Cancelled,
}

impl Outcome {
    pub const ALL: [Self; 4] = [Self::Ok, Self::Error, Self::Denied, Self::Cancelled];
}

impl From<&Error> for Outcome {
    fn from(error: &Error) -> Self {
        match error {
            Error::Forbidden(_) | Error::InsufficientScope(_) => Self::Denied,
            _ => Self::Error,
        }
    }
}
