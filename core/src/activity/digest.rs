//! What is derived from the call record: hourly totals for charts, and each user's list of calls.
//!
//! An index by user would rewrite one page for nearly every call of a busy team. So both are
//! brought up to date in large sorted steps, and whenever someone is about to read them.

use sea_orm::{DbErr, EntityTrait, Set, Statement};

use crate::UserId;
use crate::db::{self, Connection, Db, Txn};
use crate::tables::instance;

/// Writers of the call record take turns under this name, so that its ids commit in order.
pub(super) const RECORD_LOCK: &str = "activity";
/// Stands for all users together.
pub(super) const EVERYONE: UserId = UserId(0);
/// In SQL, the start of a call's hour.
pub(super) const HOUR: &str = "at - at % 3600000";
/// Other writers get their turn between steps.
pub(super) const CALLS_PER_STEP: u32 = 100_000;

pub async fn catch_up(db: &Db) -> Result<(), DbErr> {
    let (mut digested, newest) = progress(db).await?;
    while digested < newest {
        let txn = db.begin().await?;
        txn.take_turns(RECORD_LOCK).await?;
        digested = take_step(&txn).await?;
        txn.commit().await?;
    }
    Ok(())
}

/// Needs the [`RECORD_LOCK`]. Returns the id up to which calls have now been taken in.
pub(super) async fn take_step(txn: &Txn) -> Result<i64, DbErr> {
    let (after, newest) = progress(txn).await?;
    let digested = newest.clamp(after, after + i64::from(CALLS_PER_STEP));
    let (backend, range) = (txn.backend(), [after.into(), digested.into()]);
    let step = statements().map(|sql| Statement::from_sql_and_values(backend, sql, range.clone()));
    let progress = instance::ActiveModel { activity_digested: Set(digested), ..Default::default() };
    let progress = txn.build(&instance::Entity::update_many().set(progress));
    txn.write_all(step.into_iter().chain([progress])).await?;
    Ok(digested)
}

/// Takes in the calls whose ids are above `$1` and up to `$2`.
fn statements() -> [String; 3] {
    const CALLS: &str = "activity WHERE id > $1 AND id <= $2";
    let totals = |user: &str, groups: &str| {
        format!(
            "INSERT INTO activity_hours (user_id, start, first_call, calls, errors)
             SELECT {user}, {HOUR}, min(id), count(*), count(nullif(outcome, 'ok'))
             FROM {CALLS} GROUP BY {groups}
             ON CONFLICT (user_id, start) DO UPDATE
             SET calls = activity_hours.calls + excluded.calls, errors = activity_hours.errors + excluded.errors"
        )
    };
    [
        totals("user_id", "1, 2"),
        totals(&EVERYONE.to_string(), "2"),
        format!(
            "INSERT INTO user_calls (user_id, call_id) SELECT user_id, id FROM {CALLS} ORDER BY 1, 2"
        ),
    ]
}

/// The ids of the last call that has been taken in, and of the last that there is.
async fn progress(db: &impl Connection) -> Result<(i64, i64), DbErr> {
    let sql = "SELECT activity_digested, (SELECT coalesce(max(id), 0) FROM activity) FROM instance";
    Ok(db::tuples(db, sql).await?.pop().unwrap_or_default())
}
