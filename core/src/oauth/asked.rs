//! A request for consent as it is stored, and the stages that it passes through.

use sea_orm::{DeriveActiveEnum, EnumIter, FromJsonQueryResult};
use serde::{Deserialize, Serialize};

use super::Destination;
use super::authorize::Callback;
use crate::access::Scope;

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter, DeriveActiveEnum)]
#[sea_orm(rs_type = "String", db_type = "Text", rename_all = "snake_case")]
pub enum Stage {
    Asked,
    Approved,
    Denied,
    Exchanged,
}

/// What a client asked for, as it is kept until its code is spent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, FromJsonQueryResult)]
pub struct Asked {
    pub(super) scope: Scope,
    pub(super) delivery: Delivery,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Delivery {
    Redirect { callback: Callback, challenge: String },
    Device { address: String },
}

/// Who gets the access if the user approves.
#[derive(Clone, Debug)]
pub enum Recipient {
    Redirect {
        destination: Destination,
        is_familiar: bool,
    },
    /// A terminal at this network address.
    Device {
        address: String,
    },
}

impl Asked {
    pub(super) fn recipient(&self) -> Recipient {
        match &self.delivery {
            Delivery::Redirect { callback, .. } => Recipient::Redirect {
                destination: callback.destination(),
                is_familiar: callback.is_familiar,
            },
            Delivery::Device { address } => Recipient::Device { address: address.clone() },
        }
    }
}

impl Recipient {
    pub fn address(&self) -> &str {
        match self {
            Self::Redirect { destination, .. } => destination.address(),
            Self::Device { address } => address,
        }
    }

    /// Whether approving takes a deliberate extra step.
    pub fn needs_confirmation(&self) -> bool {
        matches!(self, Self::Redirect { is_familiar: false, .. })
    }
}
