//! Removes old calls, and what was derived from them.

use sea_orm::{ColumnTrait, DbErr, EntityTrait, QueryFilter, QuerySelect, Statement};

use super::digest::CALLS_PER_STEP;
use crate::Timestamp;
use crate::db::{Connection, Db, Fetch, Run};
use crate::tables::{activity, activity_hour};

/// Naming the users lets the database seek to each one's oldest calls.
const FORGET_DELETED: &str = "DELETE FROM user_calls WHERE user_id IN (SELECT id FROM users)
    AND call_id < (SELECT coalesce((SELECT min(id) FROM activity), activity_digested + 1) FROM instance)";

pub async fn forget_before(db: &Db, time: Timestamp) -> Result<(), DbErr> {
    use activity::Column::{At, Id};
    // The record has no index by time. A read scans it without holding up any writer.
    let ids = activity::Entity::find().filter(At.lt(time)).select_only();
    let ids = ids.expr(Id.min()).expr(Id.max()).tuples::<(Option<i64>, Option<i64>)>(db).await?;
    if let [(Some(first), Some(last))] = ids[..] {
        for first in (first..=last).step_by(CALLS_PER_STEP as usize) {
            let step = Id.between(first, last.min(first + i64::from(CALLS_PER_STEP)));
            activity::Entity::delete_many().filter(step).filter(At.lt(time)).run(db).await?;
            db.write(Statement::from_string(db.backend(), FORGET_DELETED)).await?;
        }
    }
    let hours = activity_hour::Entity::delete_many().filter(activity_hour::Column::Start.lt(time));
    hours.run(db).await.map(drop)
}
