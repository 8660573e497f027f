//! Projects, with running totals of what they store.

use sea_orm::entity::prelude::*;

use crate::{ProjectId, Timestamp};

#[derive(Clone, Debug, DeriveEntityModel)]
#[sea_orm(table_name = "projects")]
pub struct Model {
    #[sea_orm(primary_key)]
    pub id: ProjectId,
    pub slug: String,
    pub name: String,
    pub quota_bytes: i64,
    pub used_bytes: i64,
    pub object_count: i64,
    pub created_at: Timestamp,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
