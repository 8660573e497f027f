//! What is known about each stored object. The bytes are in the blob store.

use sea_orm::entity::prelude::*;

use crate::{ProjectId, Timestamp};

#[derive(Clone, Debug, DeriveEntityModel)]
#[sea_orm(table_name = "objects")]
pub struct Model {
    #[sea_orm(primary_key)]
    pub id: i64,
    pub project_id: ProjectId,
    pub slug: String,
    pub title: Option<String>,
    pub content_type: String,
    pub is_text: bool,
    pub size: i64,
    pub sha256: String,
    pub blob: String,
    pub updated_at: Timestamp,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
