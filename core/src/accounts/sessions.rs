//! Browser sessions. Only a hash of each id is stored.

use std::time::Duration;

use sea_orm::{ActiveModelTrait, ColumnTrait, EntityTrait, QueryFilter, Set};
use serde_json::Value;

use crate::secret::hash;
use crate::tables::session::{ActiveModel, Column, Entity};
use crate::{Core, Result, UserId};

pub const LIFETIME: Duration = Duration::from_hours(30 * 24);

pub async fn create(core: &Core, id: &str, user_id: Option<UserId>, data: Value) -> Result<()> {
    let now = core.now();
    let row = ActiveModel {
        hash: Set(hash(id)),
        user_id: Set(user_id),
        data: Set(data),
        created_at: Set(now),
        expires_at: Set(now + LIFETIME),
        ..Default::default()
    };
    row.insert(core.db.writer()).await?;
    Ok(())
}

/// Never inserts, so a request in flight cannot bring back a session that has been ended.
pub async fn update(core: &Core, id: &str, user_id: Option<UserId>, data: Value) -> Result<()> {
    let changes = ActiveModel { user_id: Set(user_id), data: Set(data), ..Default::default() };
    Entity::update_many()
        .set(changes)
        .filter(Column::Hash.eq(hash(id)))
        .exec(core.db.writer())
        .await?;
    Ok(())
}

pub async fn load(core: &Core, id: &str) -> Result<Option<Value>> {
    let live =
        Entity::find().filter(Column::Hash.eq(hash(id))).filter(Column::ExpiresAt.gt(core.now()));
    Ok(live.one(&*core.db).await?.map(|session| session.data))
}

pub async fn delete(core: &Core, id: &str) -> Result<()> {
    Entity::delete_many().filter(Column::Hash.eq(hash(id))).exec(core.db.writer()).await?;
    Ok(())
}
