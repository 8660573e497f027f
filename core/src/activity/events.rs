//! Security events, which commit together with the change that they describe.

use sea_orm::{
    ActiveEnum, ColumnTrait, DeriveActiveEnum, EntityTrait, EnumIter, QueryFilter, QueryOrder,
    QuerySelect, Set,
};

use crate::accounts::User;
use crate::db::{Fetch, Run, Txn};
use crate::tables::security_event::{ActiveModel, Column, Entity};
use crate::{Core, Result, Timestamp, UserId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, EnumIter, DeriveActiveEnum)]
#[sea_orm(rs_type = "String", db_type = "Text", rename_all = "snake_case")]
pub enum EventKind {
    #[strum(to_string = "Account created")]
    AccountCreated,
    #[strum(to_string = "Signed in")]
    SignedIn,
    #[strum(to_string = "Sign-in method changed")]
    MethodChanged,
    #[strum(to_string = "Account changed")]
    AccountChanged,
    #[strum(to_string = "Link issued")]
    LinkIssued,
    #[strum(to_string = "App approved")]
    Approved,
    #[strum(to_string = "App denied")]
    Denied,
    #[strum(to_string = "Token created")]
    TokenCreated,
    #[strum(to_string = "Access changed")]
    AccessChanged,
    #[strum(to_string = "Access ended")]
    AccessEnded,
    #[strum(to_string = "Replay detected")]
    Replay,
    #[strum(to_string = "Role changed")]
    RoleChanged,
    #[strum(to_string = "Public link created")]
    Shared,
    #[strum(to_string = "OAuth client created")]
    ClientCreated,
    #[strum(to_string = "Server attachment changed")]
    ServerAttachment,
}

#[derive(Clone, Debug)]
pub struct Event {
    pub at: Timestamp,
    pub kind: EventKind,
    pub detail: String,
}

pub async fn record_event(
    core: &Core,
    txn: &Txn,
    user: UserId,
    kind: EventKind,
    detail: String,
) -> Result<()> {
    let row = ActiveModel {
        at: Set(core.now()),
        user_id: Set(user),
        kind: Set(kind),
        detail: Set(detail),
        ..Default::default()
    };
    metrics::counter!("portcullis_security_events_total", "kind" => kind.to_value()).increment(1);
    Entity::insert(row).run(txn).await?;
    Ok(())
}

pub async fn recent_events(core: &Core, user: &User) -> Result<Vec<Event>> {
    let rows = Entity::find()
        .filter(Column::UserId.eq(user.id))
        .order_by_desc(Column::Id)
        .limit(100)
        .rows(&core.db)
        .await?;
    Ok(rows
        .into_iter()
        .map(|row| Event { at: row.at, kind: row.kind, detail: row.detail })
        .collect())
}
