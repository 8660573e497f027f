//! Hourly totals, so that a chart does not read every call. They are brought up to date when a
//! chart asks and at each sweep, so that calls pay nothing for them.

use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder, Set};

use crate::tables::{activity, activity_hour, instance};
use crate::{Core, Result, Timestamp, UserId, db};

/// Writers of the call record take turns under this name, so that its ids commit in order.
pub(super) const RECORD_LOCK: &str = "activity";
/// Stands for all users together.
const EVERYONE: UserId = UserId(0);
/// Other writers get their turn between steps.
const ROWS_PER_STEP: i64 = 100_000;

pub(super) async fn since(
    core: &Core,
    user: Option<UserId>,
    start: Timestamp,
) -> Result<Vec<activity_hour::Model>> {
    // While nothing can be written, a chart that lags is better than no page.
    let _ = catch_up(core).await;
    let hours = activity_hour::Entity::find()
        .filter(activity_hour::Column::UserId.eq(user.unwrap_or(EVERYONE)));
    Ok(hours.filter(activity_hour::Column::Start.gte(start)).all(&*core.db).await?)
}

pub(crate) async fn catch_up(core: &Core) -> Result<()> {
    let newest = activity::Entity::find()
        .order_by_desc(activity::Column::Id)
        .one(&*core.db)
        .await?
        .map_or(0, |row| row.id);
    while totalled(&*core.db).await? < newest {
        let txn = core.db.begin().await?;
        db::take_turns(&txn, RECORD_LOCK).await?;
        let after = totalled(&txn).await?;
        let through = newest.clamp(after, after + ROWS_PER_STEP);
        for (user, groups) in [("user_id".into(), "1, 2"), (EVERYONE.to_string(), "2")] {
            txn.execute_unprepared(&format!(
                "INSERT INTO activity_hours (user_id, start, calls, errors)
                 SELECT {user}, at - at % 3600000, count(*), count(nullif(outcome, 'ok'))
                 FROM activity WHERE id > {after} AND id <= {through} GROUP BY {groups}
                 ON CONFLICT (user_id, start) DO UPDATE
                 SET calls = activity_hours.calls + excluded.calls, errors = activity_hours.errors + excluded.errors"
            ))
            .await?;
        }
        let progress =
            instance::ActiveModel { activity_totalled: Set(through), ..Default::default() };
        instance::Entity::update_many().set(progress).exec(&txn).await?;
        txn.commit().await?;
    }
    Ok(())
}

async fn totalled(db: &impl ConnectionTrait) -> Result<i64> {
    Ok(instance::Entity::find().one(db).await?.map_or(i64::MAX, |row| row.activity_totalled))
}
