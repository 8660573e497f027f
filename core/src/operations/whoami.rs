use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::access::{Projects, Scope, Tools};
use crate::{Call, Result};

#[derive(Deserialize, JsonSchema)]
pub struct Nothing {}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Identity {
    pub email: String,
    pub name: String,
    /// The name of the token or connected app that is calling.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credential: Option<String>,
    /// `manage` includes `write`, which includes `read`.
    pub scope: Scope,
    /// The slug of the home project. Absent if it is deleted or out of reach.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// False when limited to chosen projects.
    pub all_projects: bool,
    /// False when limited to chosen tools.
    pub all_tools: bool,
}

pub async fn whoami(call: &Call, _: Nothing) -> Result<Identity> {
    let caller = &call.caller;
    Ok(Identity {
        email: caller.email.clone(),
        name: caller.name.clone(),
        credential: caller.credential.as_ref().map(|credential| credential.name.clone()),
        scope: caller.access.scope,
        project: caller.reach(caller.access.home).map(|home| home.slug.clone()),
        all_projects: caller.access.projects == Projects::All,
        all_tools: caller.access.tools == Tools::All,
    })
}
