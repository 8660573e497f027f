use serde_json::{Value, json};

use super::{Allow, Bearer, Fetch, Http, Person, Reply};

pub const CALLBACK: &str = "http://localhost:8787/callback";
/// The pair in appendix B of RFC 7636.
pub const VERIFIER: &str = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk";
const CHALLENGE: &str = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM";

/// An OAuth client. Nothing ever follows a redirect to its callback.
#[derive(Clone)]
pub struct App {
    http: Http,
    pub id: String,
    pub secret: Option<String>,
    pub callback: String,
}

#[derive(Clone)]
pub struct Tokens {
    pub access: Bearer,
    pub refresh: String,
}

impl Http {
    pub async fn try_register(&self, metadata: &Value) -> Reply {
        self.post("/oauth/register").json(metadata).fetch().await
    }

    /// A public client named `Notes`, which returns to [`CALLBACK`].
    pub async fn register(&self) -> App {
        self.register_public("Notes", CALLBACK).await
    }

    pub async fn register_public(&self, name: &str, callback: &str) -> App {
        let metadata = json!({
            "client_name": name, "redirect_uris": [callback], "token_endpoint_auth_method": "none",
        });
        self.app(&self.try_register(&metadata).await.expect(201).json())
    }

    /// The client that a registration or `oauth_create_client` describes.
    pub fn app(&self, client: &Value) -> App {
        App {
            http: self.clone(),
            id: client["client_id"].as_str().unwrap().into(),
            secret: client["client_secret"].as_str().map(String::from),
            callback: client["redirect_uris"][0].as_str().unwrap_or(CALLBACK).into(),
        }
    }
}

type Fields<'a> = Vec<(&'a str, &'a str)>;

/// `changes` replace the usual fields of their name.
fn changed<'a>(usual: &[(&'a str, &'a str)], changes: &[(&'a str, &'a str)]) -> Fields<'a> {
    let kept = usual.iter().filter(|(name, _)| changes.iter().all(|(other, _)| other != name));
    kept.chain(changes).copied().collect()
}

/// An empty field is not sent, so a change can also remove one.
fn filled(fields: Fields<'_>) -> Fields<'_> {
    fields.into_iter().filter(|(_, value)| !value.is_empty()).collect()
}

impl App {
    /// The path and query of a correct authorization request, but for `changes`.
    pub fn authorize(&self, changes: &[(&str, &str)]) -> String {
        let usual = [
            ("response_type", "code"),
            ("client_id", self.id.as_str()),
            ("redirect_uri", self.callback.as_str()),
            ("code_challenge", CHALLENGE),
            ("code_challenge_method", "S256"),
            ("state", "xyz"),
        ];
        let mut query = url::form_urlencoded::Serializer::new(String::new());
        format!(
            "/oauth/authorize?{}",
            query.extend_pairs(filled(changed(&usual, changes))).finish()
        )
    }

    /// The code that `person` approves.
    pub async fn code(&self, person: &Person, allow: Allow) -> String {
        let screen = person.open(&self.authorize(&[])).await.expect(200);
        person.approve(&screen, allow).await.redirect_parameter("code").unwrap()
    }

    /// Posts a form with the client's id and secret.
    pub async fn post(&self, path: &str, fields: &[(&str, &str)]) -> Reply {
        let secret = self.secret.as_deref().unwrap_or_default();
        let own = [("client_id", self.id.as_str()), ("client_secret", secret)];
        self.http.post(path).form(&filled(changed(&own, fields))).fetch().await
    }

    pub async fn exchange(&self, code: &str, changes: &[(&str, &str)]) -> Reply {
        let usual = [
            ("grant_type", "authorization_code"),
            ("code", code),
            ("code_verifier", VERIFIER),
            ("redirect_uri", self.callback.as_str()),
        ];
        self.post("/oauth/token", &changed(&usual, changes)).await
    }

    pub async fn connect(&self, person: &Person, allow: Allow) -> Tokens {
        self.tokens(self.exchange(&self.code(person, allow).await, &[]).await)
    }

    pub async fn try_refresh(&self, token: &str, more: &[(&str, &str)]) -> Reply {
        let usual = [("grant_type", "refresh_token"), ("refresh_token", token)];
        self.post("/oauth/token", &changed(&usual, more)).await
    }

    pub async fn refresh(&self, token: &str) -> Tokens {
        self.tokens(self.try_refresh(token, &[]).await)
    }

    #[track_caller]
    pub fn tokens(&self, reply: Reply) -> Tokens {
        let reply = reply.expect(200);
        Tokens { access: self.http.bearer(&reply.secret("pca_")), refresh: reply.secret("pcr_") }
    }

    /// The same client, talking to a replica.
    pub fn at(&self, server: &Http) -> Self {
        Self { http: server.clone(), ..self.clone() }
    }
}
