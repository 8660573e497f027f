//! Finding, listing and deleting objects.

use schemars::JsonSchema;
use sea_orm::sea_query::Expr;
use sea_orm::{
    ColumnTrait, ConnectionTrait, EntityTrait, ExprTrait, QueryFilter, QueryOrder, QuerySelect,
};
use serde::{Deserialize, Serialize};

use super::{shares, slug};
use crate::access::{Reach, Role};
use crate::db::Txn;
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
    pub(super) fn new(
        row: object::Model,
        project: &Reach,
        shared_until: Option<Timestamp>,
    ) -> Self {
        let object::Model { slug, title, content_type, size, sha256, updated_at, .. } = row;
        Self {
            project: project.slug.clone(),
            slug,
            title,
            content_type,
            size: size.unsigned_abs(),
            sha256,
            updated_at,
            shared_until,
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
        .limit(paging::FETCH)
        .all(&*call.core.db)
        .await?;
    let mut objects = describe(call, project, rows).await?;
    let next_cursor = paging::cut(&mut objects, |object| object.slug.clone());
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
        let next_cursor = paging::cut(&mut objects, key).or_else(|| {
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
    let row = require(&*call.core.db, project, &input.slug).await?;
    let shared_until = shares::latest_expiries(&call.core, [row.id]).await?.remove(&row.id);
    Ok(Object::new(row, project, shared_until))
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

async fn describe(call: &Call, project: &Reach, rows: Vec<object::Model>) -> Result<Vec<Object>> {
    let shared =
        shares::latest_expiries(&call.core, rows.iter().map(|row| row.id).collect::<Vec<_>>())
            .await?;
    Ok(rows
        .into_iter()
        .map(|row| (shared.get(&row.id).copied(), row))
        .map(|(until, row)| Object::new(row, project, until))
        .collect())
}

pub(super) async fn find(
    db: &impl ConnectionTrait,
    project: ProjectId,
    slug: &str,
) -> Result<Option<object::Model>> {
    Ok(object::Entity::find()
        .filter(Column::ProjectId.eq(project))
        .filter(Column::Slug.eq(slug))
        .one(db)
        .await?)
}

pub(super) async fn require(
    db: &impl ConnectionTrait,
    project: &Reach,
    typed_slug: &str,
) -> Result<object::Model> {
    let slug = slug::parse(typed_slug)?;
    find(db, project.id, &slug).await?.ok_or_else(|| {
        Error::not_found(format!(
            "There is no object {} in project {}.",
            quoted(&slug),
            quoted(&project.slug)
        ))
    })
}

/// Makes changes to one project's objects take turns, which keeps its totals exact.
pub(super) async fn lock_project(txn: &Txn, id: ProjectId) -> Result<project::Model> {
    project::Entity::find_by_id(id).lock_exclusive().one(txn).await?.ok_or_else(deleted)
}

/// Deleting the row withdraws the object's public links too.
pub(super) async fn remove_row(txn: &Txn, row: &object::Model) -> Result<()> {
    object::Entity::delete_by_id(row.id).exec(txn).await?;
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
        .exec(txn)
        .await?;
    Ok(())
}
