//! Reading the call record. Users see their own calls, and admins in a browser see everyone's.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use schemars::JsonSchema;
use sea_orm::{
    ColumnTrait, Condition, EntityTrait, QueryFilter, QueryOrder, QuerySelect, TryGetable,
};
use serde::{Deserialize, Serialize};

use super::{Outcome, RETENTION};
use crate::access::{Projects, Role};
use crate::accounts::User;
use crate::tables::activity::{Column, Entity};
use crate::tables::{grant, project, user};
use crate::{Call, Core, GrantId, ProjectId, Result, Timestamp, UserId, paging, text};

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    #[serde(skip)]
    pub id: i64,
    pub at: Timestamp,
    pub user: String,
    /// The name of the token or connected app.
    pub credential: String,
    #[serde(skip)]
    pub grant_id: GrantId,
    pub tool: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    pub outcome: Outcome,
    pub duration_ms: f64,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Records {
    pub calls: Vec<Record>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
}

/// Which calls the dashboard shows.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Hides other users' calls from an admin too.
    pub own_only: bool,
    pub grant: Option<GrantId>,
    pub project: Option<String>,
    pub tool: Option<String>,
    pub outcome: Option<Outcome>,
}

impl Filter {
    pub(super) fn only_user(&self, viewer: &User) -> Option<UserId> {
        (self.own_only || !viewer.is_admin).then_some(viewer.id)
    }

    pub(super) fn condition(&self, core: &Core, user: &User) -> Condition {
        let named = |text: &str| text::excerpt(text, 200);
        let in_project = self.project.as_deref().map(|slug| {
            let ids = project::Entity::find().select_only().column(project::Column::Id);
            let ids = ids.filter(project::Column::Slug.eq(named(slug).to_ascii_lowercase()));
            Column::ProjectId.in_subquery(sea_orm::QueryTrait::into_query(ids))
        });
        kept(core)
            .add_option(self.only_user(user).map(|id| Column::UserId.eq(id)))
            .add_option(self.grant.map(|grant| Column::GrantId.eq(grant)))
            .add_option(in_project)
            .add_option(self.tool.as_deref().map(|tool| Column::Tool.eq(named(tool))))
            .add_option(self.outcome.map(|outcome| Column::Outcome.eq(outcome)))
    }
}

/// One page of the dashboard's list, newest first.
pub async fn browse(
    core: &Core,
    user: &User,
    filter: &Filter,
    cursor: Option<&str>,
) -> Result<Records> {
    page(core, filter.condition(core, user), cursor).await
}

#[derive(Deserialize, JsonSchema)]
pub struct List {
    /// The project's slug. Defaults to the home project.
    pub project: Option<String>,
    /// The `nextCursor` of the previous page.
    pub cursor: Option<String>,
}

/// The `activity_list` tool.
pub async fn list(call: &Call, input: List) -> Result<Records> {
    let Call { core, caller, .. } = call;
    let project = call.project(input.project.as_deref(), Role::Viewer)?;
    // A call in no project may come from a credential that this one should know nothing of.
    let only_its_own = caller.grant_id().filter(|_| caller.access.projects != Projects::All);
    let in_no_project = Condition::all()
        .add(Column::ProjectId.is_null())
        .add_option(only_its_own.map(|id| Column::GrantId.eq(id)));
    let visible = Condition::any()
        .add(Column::ProjectId.eq(project.id))
        .add_option((project.id == caller.access.home).then_some(in_no_project));
    page(
        core,
        kept(core).add(Column::UserId.eq(caller.user_id)).add(visible),
        input.cursor.as_deref(),
    )
    .await
}

fn kept(core: &Core) -> Condition {
    Condition::all().add(Column::At.gt(core.now() - RETENTION))
}

async fn page(core: &Core, condition: Condition, cursor: Option<&str>) -> Result<Records> {
    let before = paging::after(cursor)?;
    core.recorder.flush().await;
    let mut calls = load(core, condition, before, paging::FETCH).await?;
    let next_cursor = paging::cut(&mut calls, |call| call.id);
    Ok(Records { calls, next_cursor })
}

pub(super) async fn load(
    core: &Core,
    condition: Condition,
    before: Option<i64>,
    limit: u64,
) -> Result<Vec<Record>> {
    let condition = condition.add_option(before.map(|id| Column::Id.lt(id)));
    let rows = Entity::find()
        .filter(condition)
        .order_by_desc(Column::Id)
        .limit(limit)
        .all(&*core.db)
        .await?;

    let users: HashMap<UserId, _> = names::<user::Entity, _>(
        core,
        user::Column::Id,
        user::Column::Email,
        rows.iter().map(|row| row.user_id),
    )
    .await?;
    let grants: HashMap<GrantId, _> = names::<grant::Entity, _>(
        core,
        grant::Column::Id,
        grant::Column::Name,
        rows.iter().map(|row| row.grant_id),
    )
    .await?;
    let projects: HashMap<ProjectId, _> = names::<project::Entity, _>(
        core,
        project::Column::Id,
        project::Column::Slug,
        rows.iter().filter_map(|row| row.project_id),
    )
    .await?;
    let or_deleted = |name: Option<&String>| name.map_or("(deleted)", String::as_str).to_owned();

    let records = rows.into_iter().map(|row| Record {
        id: row.id,
        at: row.at,
        user: or_deleted(users.get(&row.user_id)),
        credential: or_deleted(grants.get(&row.grant_id)),
        grant_id: row.grant_id,
        tool: row.tool,
        project: row.project_id.map(|id| or_deleted(projects.get(&id))),
        outcome: row.outcome,
        duration_ms: f64::from(u32::try_from(row.micros).unwrap_or(u32::MAX)) / 1000.0,
    });
    Ok(records.collect())
}

/// The value of one text column, for each of these ids.
async fn names<E: EntityTrait, Id>(
    core: &Core,
    id: E::Column,
    name: E::Column,
    ids: impl Iterator<Item = Id>,
) -> Result<HashMap<Id, String>>
where
    Id: Eq + Hash + Into<sea_orm::Value> + TryGetable,
{
    let rows =
        E::find().select_only().columns([id, name]).filter(id.is_in(ids.collect::<HashSet<_>>()));
    Ok(rows.into_tuple::<(Id, String)>().all(&*core.db).await?.into_iter().collect())
}
