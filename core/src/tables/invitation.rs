//! Single-use links that make an account or reset a password.

use sea_orm::entity::prelude::*;

use crate::{Timestamp, UserId};

#[derive(Clone, Debug, DeriveEntityModel)]
#[sea_orm(table_name = "invitations")]
pub struct Model {
    #[sea_orm(primary_key)]
    pub id: i64,
    pub hash: Vec<u8>,
    pub email: String,
    pub is_admin: bool,
    /// The user whose password the link resets. Without one, it makes a new account.
    pub user_id: Option<UserId>,
    /// The link dies with this admin's powers.
    pub issuer_id: UserId,
    pub expires_at: Timestamp,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
