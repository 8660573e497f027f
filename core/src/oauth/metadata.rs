//! The two discovery documents.

use serde_json::{Value, json};

use crate::Core;

pub(super) const AUTH_METHODS: [&str; 3] = ["none", "client_secret_post", "client_secret_basic"];
/// The device grant is left out: it is for `portcullis login`, and other clients would try it.
pub(super) const GRANT_TYPES: [&str; 2] = ["authorization_code", "refresh_token"];

pub const RESOURCE_PATH: &str = "/.well-known/oauth-protected-resource";
pub const SERVER_PATH: &str = "/.well-known/oauth-authorization-server";

/// RFC 9728. Clients ask for all of `scopes_supported`, so `manage` is not among them.
pub fn protected_resource(core: &Core) -> Value {
    json!({
        "resource": core.addresses.mcp_url(),
        "resource_name": "Portcullis",
        "authorization_servers": [core.addresses.issuer()],
        "scopes_supported": ["read", "write"],
        "bearer_methods_supported": ["header"],
    })
}

/// RFC 8414.
pub fn authorization_server(core: &Core) -> Value {
    let url = |path| core.addresses.url(path);
    let mut metadata = json!({
        "issuer": core.addresses.issuer(),
        "authorization_endpoint": url("/oauth/authorize"),
        "token_endpoint": url("/oauth/token"),
        "registration_endpoint": url("/oauth/register"),
        "revocation_endpoint": url("/oauth/revoke"),
        "scopes_supported": ["read", "write", "manage"],
        "response_types_supported": ["code"],
        "response_modes_supported": ["query"],
        "grant_types_supported": GRANT_TYPES,
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": AUTH_METHODS,
        "revocation_endpoint_auth_methods_supported": AUTH_METHODS,
    });
    if core.settings.announce_iss {
        metadata["authorization_response_iss_parameter_supported"] = true.into();
    }
    if core.settings.metadata_documents.is_some() {
        metadata["client_id_metadata_document_supported"] = true.into();
    }
    metadata
}
