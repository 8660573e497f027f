//! Access that a user has given out: personal tokens, app keys and connected apps.

use sea_orm::entity::prelude::*;

use crate::access::{Access, Scope};
use crate::grants::{Ending, GrantKind};
use crate::{ClientId, GrantId, Timestamp, UserId};

#[derive(Clone, Debug, DeriveEntityModel)]
#[sea_orm(table_name = "grants")]
pub struct Model {
    #[sea_orm(primary_key)]
    pub id: GrantId,
    pub kind: GrantKind,
    pub user_id: UserId,
    pub client_id: Option<ClientId>,
    /// The token or connection that made this key.
    pub parent_id: Option<GrantId>,
    pub name: String,
    /// Tells grants apart: the end of a token, or where a connection's code was sent.
    pub hint: String,
    pub access: Access,
    /// What a connected app asked for, which the user may have changed.
    pub asked_scope: Option<Scope>,
    /// The narrowest scope that the app has asked for or been given.
    pub lowest_scope: Option<Scope>,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    pub last_used_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    pub ending: Option<Ending>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
