//! Public links. One works for as long as whoever made it could make it again.

use std::time::Duration;

use schemars::JsonSchema;
use sea_orm::sea_query::{Expr, ExprTrait, Func};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect, QueryTrait, Select, Set};
use serde::{Deserialize, Serialize};

use super::Download;
use super::objects::{self, Get};
use crate::access::{Caller, Role, Scope};
use crate::activity::{EventKind, record_event};
use crate::db::{Fetch, Run, Save};
use crate::operations::STORE_SHARE;
use crate::secret::{self, Kind};
use crate::tables::object;
use crate::tables::share::{self, Column};
use crate::{Call, Core, Error, Result, Secret, Timestamp};

const DEFAULT_LIFETIME: Duration = Duration::from_hours(7 * 24);
const MAX_PER_OBJECT: u64 = 100;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Share {
    /// The project's slug. Defaults to the home project.
    pub project: Option<String>,
    /// The object's name.
    pub slug: String,
    /// An ISO 8601 time, UTC unless it has an offset. Defaults to 7 days from now.
    pub expires_at: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Link {
    pub slug: String,
    /// Anyone who has this can read the object. It is shown only this once.
    pub url: String,
    pub expires_at: Timestamp,
}

pub async fn share(call: &Call, input: Share) -> Result<Link> {
    let Call { core, caller, .. } = call;
    let project = call.project(input.project.as_deref(), Role::Owner)?;
    let now = core.now();
    let expires_at = input
        .expires_at
        .map_or(Ok(now + DEFAULT_LIFETIME), |text| Timestamp::parse_expiry(&text, now))?;

    let txn = core.db.begin().await?;
    objects::lock_project(&txn, project.id).await?;
    let object = objects::require(&txn, project, &input.slug).await?;
    if unexpired(core).filter(Column::ObjectId.eq(object.id)).row_count(&txn).await?
        >= MAX_PER_OBJECT
    {
        return Err(Error::conflict(format!(
            "An object may have {MAX_PER_OBJECT} public links. Withdraw them first."
        )));
    }
    let token = Secret::generate(Kind::Share);
    let row = share::ActiveModel {
        hash: Set(token.hash()),
        object_id: Set(object.id),
        user_id: Set(caller.user_id),
        grant_id: Set(caller.grant_id()),
        expires_at: Set(expires_at),
        ..Default::default()
    };
    row.add(&txn).await?;
    record_event(
        core,
        &txn,
        caller.user_id,
        EventKind::Shared,
        format!("{}/{}", project.slug, object.slug),
    )
    .await?;
    txn.commit().await?;
    Ok(Link {
        slug: object.slug,
        url: core.addresses.url(&format!("/s/{}", token.expose())),
        expires_at,
    })
}

#[derive(Serialize, JsonSchema)]
pub struct Withdrawn {
    pub slug: String,
    /// How many links stopped working.
    pub withdrawn: u64,
}

pub async fn unshare(call: &Call, input: Get) -> Result<Withdrawn> {
    let project = call.project(input.project.as_deref(), Role::Owner)?;
    let object = objects::require(&call.core.db, project, &input.slug).await?;
    let links = share::Entity::delete_many()
        .filter(Column::ObjectId.eq(object.id))
        .filter(Column::ExpiresAt.gt(call.core.now()));
    Ok(Withdrawn { slug: object.slug, withdrawn: links.run(&call.core.db).await? })
}

/// The content behind a public link.
pub async fn open(core: &Core, token: &str) -> Result<Download> {
    let gone = || Error::not_found("This link has expired or been withdrawn, or it is incomplete.");
    Kind::Share.body(token).ok_or_else(gone)?;
    let found = unexpired(core)
        .filter(Column::Hash.eq(secret::hash(token)))
        .find_also_related(object::Entity);
    let Some((share, Some(object))) = found.row(&core.db).await? else { return Err(gone()) };

    let maker = Caller::of(core, share.user_id, share.grant_id).await?;
    let could_share = maker.is_some_and(|maker| {
        maker.may_use(STORE_SHARE, Scope::Manage)
            && maker
                .reach(object.project_id)
                .is_some_and(|project| project.check(Role::Owner).is_ok())
    });
    if !could_share {
        return Err(gone());
    }
    Download::open(core, object).await?.ok_or_else(gone)
}

/// In a query of objects, when the last link to each expires.
pub(super) fn latest_expiry(core: &Core) -> Expr {
    let of_object = Column::ObjectId.into_expr().equals((object::Entity, object::Column::Id));
    let links = unexpired(core).filter(of_object);
    links.select_only().expr(Func::max(Column::ExpiresAt.into_expr())).into_query().into()
}

fn unexpired(core: &Core) -> Select<share::Entity> {
    share::Entity::find().filter(Column::ExpiresAt.gt(core.now()))
}
