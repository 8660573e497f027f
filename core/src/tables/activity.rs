//! One row for each tool call.

use sea_orm::entity::prelude::*;

use crate::activity::Outcome;
use crate::{GrantId, ProjectId, Timestamp, UserId};

#[derive(Clone, Debug, DeriveEntityModel)]
#[sea_orm(table_name = "activity")]
pub struct Model {
    #[sea_orm(primary_key)]
    pub id: i64,
    pub at: Timestamp,
    pub user_id: UserId,
    pub grant_id: GrantId,
    pub project_id: Option<ProjectId>,
    pub tool: String,
    pub outcome: Outcome,
    pub micros: i64,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
