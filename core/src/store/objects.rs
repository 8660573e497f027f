//! Finding, listing and deleting objects.

use schemars::JsonSchema;
use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, EntityTrait, ExprTrait, QueryFilter, QueryOrder, QuerySelect, Select};
use serde::{Deserialize, Serialize};

use super::{shares, slug};
use crate::access::{Reach, Role};
use crate::db::{Connection, Fetch, Run, Txn};
use crate::paging::Paging;
use crate::projects::tools::{Deleted, deleted};
use crate::tables::object::{self, Column};
use crate::tables::project;
use crate::text::{self, quoted};
use crate::{Call, Error, ProjectId, Result, Timestamp, paging};

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Object {
    pub project: String,
    pub slug: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    pub content_type: String,
    /// In bytes.
    pub size: u64,
    pub sha256: String,
    pub updated_at: Timestamp,
    /// Present while a public link to the object exists.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shared_until: Option<Timestamp>,
}

impl Object {
    pub(super) fn unshared(row: object::Model, project: &Reach) -> Self {
        let object::Model { slug, title, content_type, size, sha256, updated_at, .. } = row;
        Self {
            project: project.slug.clone(),
            slug,
            title,
            content_type,
            size: size.unsigned_abs(),
            sha256,
            updated_at,
            shared_until: None,
        }
    }
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct List {
    /// The project's slug. Defaults to the home project.
    pub project: Option<String>,
    /// Lists only slugs that start with this, such as `reports/`.
    pub prefix: Option<String>,
    /// The `nextCursor` of the previous page.
    pub cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Objects {
    pub objects: Vec<Object>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
}

pub async fn list(call: &Call, input: List) -> Result<Objects> {
    page(call, input, Paging::ToolResult).await
}

/// One page of the dashboard's list.
pub async fn browse(call: &Call, input: List) -> Result<Objects> {
    page(call, input, Paging::DASHBOARD).await
}

async fn page(call: &Call, input: List, paging: Paging) -> Result<Objects> {
    let project = call.project(input.project.as_deref(), Role::Viewer)?;
    let range = slug::range(input.prefix.as_deref().unwrap_or_default());
    // One lower bound, because the database would use only one of two to find where to start.
    let start = match paging::after::<String>(input.cursor.as_deref())? {
        Some(last) if last >= range.start => Column::Slug.gt(last),
        _ => Column::Slug.gte(range.start),
    };
    let rows = object::Entity::find()
        .filter(Column::ProjectId.eq(project.id).and(start).and(Column::Slug.lt(range.end)))
        .order_by_asc(Column::Slug)
        .limit(paging.rows_to_load());
    let mut objects = describe(call, project, rows).await?;
    let next_cursor = paging.cut(&mut objects, |object| object.slug.clone());
    Ok(Objects { objects, next_cursor })
}

/// A page of the objects of every project within reach, for MCP's resource list.
pub async fn list_everywhere(call: &Call, cursor: Option<&str>) -> Result<Objects> {
    let position = paging::after::<String>(cursor)?.unwrap_or_default();
    let (resume_project, resume_cursor) = position.split_once('/').unwrap_or_default();
    let mut objects = Vec::new();
    for project in
        call.caller.projects.iter().filter(|project| project.slug.as_str() >= resume_project)
    {
        let cursor = (project.slug == resume_project).then(|| paging::cursor(resume_cursor));
        let page =
            list(call, List { project: Some(project.slug.clone()), prefix: None, cursor }).await?;
        objects.extend(page.objects);
        let key = |object: &Object| format!("{}/{}", object.project, object.slug);
        let next_cursor = Paging::ToolResult.cut(&mut objects, key).or_else(|| {
            page.next_cursor.and(objects.last()).map(|last| paging::cursor(&key(last)))
        });
        if next_cursor.is_some() {
            return Ok(Objects { objects, next_cursor });
        }
    }
    Ok(Objects { objects, next_cursor: None })
}

#[derive(Deserialize, JsonSchema)]
pub struct Get {
    /// The project's slug. Defaults to the home project.
    pub project: Option<String>,
    /// The object's name, such as `reports/q3.md`.
    pub slug: String,
}

pub async fn get(call: &Call, input: Get) -> Result<Object> {
    let project = call.project(input.project.as_deref(), Role::Viewer)?;
    let slug = slug::parse(&input.slug)?;
    let found = describe(call, project, named(project.id, &slug)).await?;
    found.into_iter().next().ok_or_else(|| missing(project, &slug))
}

#[derive(Deserialize, JsonSchema)]
pub struct Delete {
    /// The project's slug. Defaults to the home project.
    pub project: Option<String>,
    /// The object's name.
    pub slug: String,
    /// The slug again.
    pub confirm: String,
}

pub async fn delete(call: &Call, input: Delete) -> Result<Deleted> {
    let project = call.project(input.project.as_deref(), Role::Editor)?;
    text::confirm(&input.slug, &input.confirm)?;
    let txn = call.core.db.begin().await?;
    lock_project(&txn, project.id).await?;
    let row = require(&txn, project, &input.slug).await?;
    remove_row(&txn, &row).await?;
    txn.commit().await?;
    call.core.blobs.delete(&row.blob).await;
    Ok(Deleted { deleted: row.slug })
}

async fn describe(
    call: &Call,
    project: &Reach,
    rows: Select<object::Entity>,
) -> Result<Vec<Object>> {
    use Column::{ContentType, Sha256, Size, Slug, Title, UpdatedAt};
    let rows = rows
        .select_only()
        .columns([Slug, Title, ContentType, Size, Sha256, UpdatedAt])
        .expr(shares::latest_expiry(&call.core));
    let describe = |(slug, title, content_type, size, sha256, updated_at, shared_until)| {
        let (project, size) = (project.slug.clone(), i64::unsigned_abs(size));
        Object { project, slug, title, content_type, size, sha256, updated_at, shared_until }
    };
    Ok(rows.tuples(&call.core.db).await?.into_iter().map(describe).collect())
}

pub(super) fn named(project: ProjectId, slug: &str) -> Select<object::Entity> {
    object::Entity::find().filter(Column::ProjectId.eq(project)).filter(Column::Slug.eq(slug))
}

pub(super) async fn require(
    db: &impl Connection,
    project: &Reach,
    typed_slug: &str,
) -> Result<object::Model> {
    let slug = slug::parse(typed_slug)?;
    named(project.id, &slug).row(db).await?.ok_or_else(|| missing(project, &slug))
}

fn missing(project: &Reach, slug: &str) -> Error {
    let (slug, project) = (quoted(slug), quoted(&project.slug));
    Error::not_found(format!("There is no object {slug} in project {project}."))
}

/// Makes changes to one project's objects take turns, which keeps its totals exact.
pub(super) async fn lock_project(txn: &Txn, id: ProjectId) -> Result<project::Model> {
    project::Entity::find_by_id(id).lock_exclusive().row(txn).await?.ok_or_else(deleted)
}

/// Deleting the row withdraws the object's public links too.
pub(super) async fn remove_row(txn: &Txn, row: &object::Model) -> Result<()> {
    object::Entity::delete_by_id(row.id).run(txn).await?;
    add_to_totals(txn, row.project_id, -1, -row.size).await
}

pub(super) async fn add_to_totals(
    txn: &Txn,
    project: ProjectId,
    objects: i64,
    bytes: i64,
) -> Result<()> {
    use project::Column::{Id, ObjectCount, UsedBytes};
    project::Entity::update_many()
        .col_expr(ObjectCount, Expr::col(ObjectCount).add(objects))
        .col_expr(UsedBytes, Expr::col(UsedBytes).add(bytes))
        .filter(Id.eq(project))
        .run(txn)
        .await?;
    Ok(())
}
