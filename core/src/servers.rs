//! The operator's own MCP servers: which projects they belong to, and so who may use them. Running
//! them is the business of a [`Supervisor`].

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use sea_orm::{ActiveModelTrait, ColumnTrait, EntityTrait, QueryFilter, QueryOrder, Set};

use crate::access::{AccessChange, Caller, Reach, Role, Scope, Tools};
use crate::accounts::User;
use crate::activity::{EventKind, record_event};
use crate::tables::{attachment, project, server, user};
use crate::text::{self, quoted};
use crate::{Call, Core, Error, ProjectId, Result};

pub trait Supervisor: Send + Sync {
    fn servers(&self) -> Vec<Status>;
    /// What is wrong with the servers file.
    fn problems(&self) -> Vec<String>;
    /// A server's recent error output, without secrets.
    fn output(&self, server: &str) -> String;
    fn restart(&self, server: &str);
}

#[derive(Clone, Debug)]
pub struct Status {
    pub name: String,
    pub runs: Runs,
    pub health: Health,
    pub tools: Vec<Tool>,
    pub prompts: usize,
    pub resources: usize,
    /// What the server offers that cannot be passed on.
    pub omissions: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runs {
    /// With this many processes running now.
    PerUser(usize),
    Shared,
    /// Reached over HTTP.
    Elsewhere,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Health {
    Starting,
    Ready,
    Failing(String),
}

#[derive(Clone, Debug)]
pub struct Tool {
    pub name: String,
    pub description: String,
    pub scope: Scope,
}

/// A server as one user may see it.
pub struct Server {
    pub status: Status,
    /// The slugs of its projects.
    pub projects: Vec<String>,
    /// Empty unless the user is an admin.
    pub output: String,
}

impl Core {
    pub fn supervise_with(&self, supervisor: Weak<dyn Supervisor>) {
        let _ = self.supervisor.set(supervisor);
    }

    fn supervisor(&self) -> Option<Arc<dyn Supervisor>> {
        self.supervisor.get()?.upgrade()
    }
}

impl Caller {
    /// The project through which the caller may use a server's tools of this scope, by preference the home project.
    fn project_of_server(&self, server: &str, scope: Scope) -> Result<&Reach> {
        let role = if scope == Scope::Read { Role::Viewer } else { Role::Editor };
        let attached = self
            .projects
            .iter()
            .filter(|project| project.servers.iter().any(|name| name == server));
        let best = attached
            .min_by_key(|project| (project.check(role).is_err(), project.id != self.access.home));
        let best = best.ok_or_else(|| Error::forbidden(format!("The server {} is in no project within reach. An admin can attach it on the Servers page.", quoted(server))))?;
        best.check(role).map(|()| best)
    }

    /// The widest scope of this server's tools that the caller's projects and roles allow.
    pub fn scope_on_server(&self, server: &str) -> Option<Scope> {
        [Scope::Write, Scope::Read]
            .into_iter()
            .find(|scope| self.project_of_server(server, *scope).is_ok())
    }

    /// Resources and prompts are not chosen one by one, so they need a credential with all tools.
    pub fn has_whole_server(&self, server: &str) -> bool {
        self.access.tools == Tools::All && self.scope_on_server(server).is_some()
    }
}

impl Call {
    /// As [`perform`](Self::perform), for a tool of one of the operator's servers.
    pub async fn perform_on_server<T>(
        &self,
        server: &str,
        tool: &str,
        scope: Scope,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        match self.caller.project_of_server(server, scope) {
            Ok(project) => {
                self.concerns(project.id);
                self.perform(tool, scope, work).await
            }
            // A wider scope would not help, so none is asked for.
            Err(refusal) => self.perform(tool, Scope::Read, std::future::ready(Err(refusal))).await,
        }
    }
}

/// The servers in the user's projects. An admin sees them all, with what is wrong with them.
pub async fn list(core: &Core, user: &User) -> Result<Vec<Server>> {
    let Some(supervisor) = core.supervisor() else { return Ok(Vec::new()) };
    let attachments =
        attachment::Entity::find().find_also_related(server::Entity).all(&*core.db).await?;
    let projects = project::Entity::find()
        .filter(project::Column::Id.is_in(attachments.iter().map(|(row, _)| row.project_id)));
    let projects = projects.order_by_asc(project::Column::Slug).all(&*core.db).await?;

    let describe = |mut status: Status| {
        let is_attached = |project: &&project::Model| {
            attachments.iter().any(|(row, server)| {
                row.project_id == project.id
                    && server.as_ref().is_some_and(|server| server.name == status.name)
            })
        };
        let visible = projects
            .iter()
            .filter(is_attached)
            .filter(|project| user.is_admin || user.caller.reach(project.id).is_some());
        let projects: Vec<_> = visible.map(|project| project.slug.clone()).collect();
        if user.is_admin {
            return Some(Server { output: supervisor.output(&status.name), status, projects });
        }
        status.omissions.clear();
        if let Health::Failing(reason) = &mut status.health {
            *reason = "An admin can see why.".into();
        }
        (!projects.is_empty()).then_some(Server { status, projects, output: String::new() })
    };
    Ok(supervisor.servers().into_iter().filter_map(describe).collect())
}

/// The tools of the servers in the user's projects, for choosing among.
pub fn tools(core: &Core, user: &User) -> Vec<Tool> {
    let servers = core.supervisor().map(|supervisor| supervisor.servers()).unwrap_or_default();
    servers
        .into_iter()
        .filter(|server| user.caller.scope_on_server(&server.name).is_some())
        .flat_map(|server| server.tools)
        .collect()
}

pub fn problems(core: &Core, user: &User) -> Vec<String> {
    core.supervisor()
        .filter(|_| user.is_admin)
        .map(|supervisor| supervisor.problems())
        .unwrap_or_default()
}

/// Restarts a server's processes on this replica.
pub fn restart(core: &Core, admin: &User, server: &str) -> Result<()> {
    admin.check_admin()?;
    core.supervisor().inspect(|supervisor| supervisor.restart(server));
    Ok(())
}

pub async fn set_attached(
    core: &Core,
    admin: &User,
    server: &str,
    project: &str,
    is_attached: bool,
) -> Result<()> {
    admin.check_admin()?;
    let (server, slug) = (text::excerpt(server, 200), text::name(project)?.to_ascii_lowercase());
    let change = AccessChange::begin(core).await?;
    let server = server::Entity::find()
        .filter(server::Column::Name.eq(server))
        .one(&*change)
        .await?
        .ok_or_else(|| Error::not_found("There is no such server."))?;
    let project =
        project::Entity::find().filter(project::Column::Slug.eq(&slug)).one(&*change).await?;
    let project = project.ok_or_else(|| {
        Error::not_found(format!("There is no project with the slug {}.", quoted(&slug)))
    })?;

    let pair = attachment::Entity::delete_many()
        .filter(attachment::Column::ServerId.eq(server.id))
        .filter(attachment::Column::ProjectId.eq(project.id));
    pair.exec(&*change).await?;
    if is_attached {
        attach(&change, server.id, project.id).await?;
    }
    let detail = format!(
        "{} {} {slug}",
        server.name,
        if is_attached { "attached to" } else { "detached from" }
    );
    record_event(core, &change, admin.id, EventKind::ServerAttachment, detail).await?;
    change.commit().await
}

/// Notes the servers that are new, each of which starts out in the first admin's default project.
pub async fn adopt(core: &Core, mut names: Vec<&str>) -> Result<()> {
    let known = server::Entity::find().all(&*core.db).await?;
    names.retain(|name| known.iter().all(|server| server.name != *name));
    if names.is_empty() {
        return Ok(());
    }
    let change = AccessChange::begin(core).await?;
    let admin = first_admin(&change).await?;
    for name in names {
        // Another replica may have been quicker.
        if server::Entity::find()
            .filter(server::Column::Name.eq(name))
            .one(&*change)
            .await?
            .is_none()
        {
            let server = server::ActiveModel { name: Set(name.into()), ..Default::default() }
                .insert(&*change)
                .await?;
            if let Some(admin) = &admin {
                attach(&change, server.id, admin.default_project_id).await?;
            }
        }
    }
    change.commit().await
}

/// Gives the first admin the servers that were there before them.
pub(crate) async fn welcome(change: &AccessChange, new_user: crate::UserId) -> Result<()> {
    if let Some(admin) = first_admin(change).await?.filter(|admin| admin.id == new_user) {
        for server in server::Entity::find().all(&**change).await? {
            attach(change, server.id, admin.default_project_id).await?;
        }
    }
    Ok(())
}

/// The names of the servers in each of these projects.
pub(crate) async fn in_projects(
    core: &Core,
    projects: Vec<ProjectId>,
) -> Result<HashMap<ProjectId, Vec<String>>> {
    let attachments = attachment::Entity::find()
        .filter(attachment::Column::ProjectId.is_in(projects))
        .find_also_related(server::Entity);
    let mut names: HashMap<_, Vec<_>> = HashMap::new();
    for (row, server) in attachments.all(&*core.db).await? {
        names.entry(row.project_id).or_default().extend(server.map(|server| server.name));
    }
    Ok(names)
}

async fn first_admin(change: &AccessChange) -> Result<Option<user::Model>> {
    Ok(user::Entity::find()
        .filter(user::Column::IsAdmin.eq(true))
        .order_by_asc(user::Column::Id)
        .one(&**change)
        .await?)
}

async fn attach(change: &AccessChange, server: i64, project: ProjectId) -> Result<()> {
    attachment::ActiveModel {
        server_id: Set(server),
        project_id: Set(project),
        ..Default::default()
    }
    .insert(&**change)
    .await?;
    Ok(())
}
