//! Recent password attempts that have not succeeded.

use sea_orm::entity::prelude::*;

use crate::Timestamp;

#[derive(Clone, Debug, DeriveEntityModel)]
#[sea_orm(table_name = "sign_in_failures")]
pub struct Model {
    #[sea_orm(primary_key)]
    pub id: i64,
    /// A keyed hash of the typed email, which may well be a password typed in the wrong field.
    pub account: Vec<u8>,
    pub source: String,
    pub at: Timestamp,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
