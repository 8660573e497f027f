//! Which calls each user has made. See `activity::digest`.

use sea_orm::entity::prelude::*;

use crate::UserId;

#[derive(Clone, Debug, DeriveEntityModel)]
#[sea_orm(table_name = "user_calls")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub user_id: UserId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub call_id: i64,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {
    #[sea_orm(
        belongs_to = "super::activity::Entity",
        from = "Column::CallId",
        to = "super::activity::Column::Id"
    )]
    Call,
}

impl ActiveModelBehavior for ActiveModel {}
