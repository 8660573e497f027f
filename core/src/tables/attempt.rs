//! How far each client got in its latest try to connect.

use sea_orm::entity::prelude::*;

use crate::oauth::attempts::Step;
use crate::{Timestamp, UserId};

#[derive(Clone, Debug, DeriveEntityModel)]
#[sea_orm(table_name = "attempts")]
pub struct Model {
    #[sea_orm(primary_key)]
    pub id: i64,
    pub at: Timestamp,
    pub client: String,
    pub client_name: String,
    pub user_id: Option<UserId>,
    pub step: Option<Step>,
    pub problem: Option<String>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
