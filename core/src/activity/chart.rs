//! Calls and errors over time.

use std::time::Duration;

use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, EntityTrait, ExprTrait, QueryFilter, QuerySelect};

use super::Outcome;
use super::history::Filter;
use crate::accounts::User;
use crate::tables::activity::{Column, Entity};
use crate::{Core, Result, Timestamp};

#[derive(Clone, Copy, Debug)]
pub struct Bar {
    pub start: Timestamp,
    pub calls: u64,
    /// Those of the calls that did not end well.
    pub errors: u64,
}

/// `count` bars of one `width` each, oldest first. The last holds the present moment.
pub async fn bars(
    core: &Core,
    user: &User,
    filter: &Filter,
    width: Duration,
    count: u32,
) -> Result<Vec<Bar>> {
    let step = (Timestamp(0) + width).0;
    let first = Timestamp(core.now().0 / step * step) - width * count.saturating_sub(1);
    let mut bars: Vec<_> =
        (0..count).map(|index| Bar { start: first + width * index, calls: 0, errors: 0 }).collect();

    core.recorder.flush().await;
    let counts = Entity::find()
        .select_only()
        .expr_as(Expr::col(Column::At).sub(first).div(step), "bar")
        .column(Column::Outcome)
        .expr(Expr::col(Column::Id).count())
        .filter(filter.condition(core, user).add(Column::At.gte(first)))
        .group_by(Expr::col("bar"))
        .group_by(Column::Outcome);
    for (index, outcome, calls) in counts.into_tuple::<(i64, Outcome, i64)>().all(&*core.db).await?
    {
        if let Some(bar) = usize::try_from(index).ok().and_then(|index| bars.get_mut(index)) {
            bar.calls += calls.unsigned_abs();
            bar.errors += if outcome == Outcome::Ok { 0 } else { calls.unsigned_abs() };
        }
    }
    Ok(bars)
}
