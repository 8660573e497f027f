use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use super::{Fetch, Http, Reply, column};

/// Whoever holds a token, of either kind.
#[derive(Clone)]
pub struct Bearer {
    http: Http,
    pub token: String,
}

impl Http {
    pub fn bearer(&self, token: &str) -> Bearer {
        Bearer { http: self.clone(), token: token.into() }
    }
}

impl Bearer {
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, path).bearer_auth(&self.token)
    }

    /// `path` is below `/api/v1`.
    pub fn rest(&self, method: Method, path: &str) -> RequestBuilder {
        self.request(method, &format!("/api/v1{path}"))
    }

    /// The status line for a request that reqwest would not send. `rest` follows the usual headers.
    pub async fn raw(&self, method_and_path: &str, rest: &str) -> String {
        let (host, token) = (self.http.url.strip_prefix("http://").unwrap(), &self.token);
        let head = format!("HTTP/1.1\r\nHost: {host}\r\nAuthorization: Bearer {token}\r\n");
        let mut stream = BufReader::new(TcpStream::connect(host).await.unwrap());
        stream.write_all(format!("{method_and_path} {head}{rest}").as_bytes()).await.unwrap();
        stream.lines().next_line().await.unwrap().unwrap()
    }

    /// The same token, sent to a replica.
    pub fn at(&self, server: &Http) -> Self {
        server.bearer(&self.token)
    }

    /// Makes an app key for `project`, and gives its id too.
    pub async fn create_key(&self, project: &str) -> (Self, String) {
        let key = self.call("key_create_app", json!({ "name": "key", "project": project })).await;
        (self.http.bearer(key["token"].as_str().unwrap()), key["keyId"].as_str().unwrap().into())
    }

    /// A POST to `/mcp` with no body yet.
    pub fn mcp(&self) -> RequestBuilder {
        self.request(Method::POST, "/mcp")
    }

    /// A request as clients before 2026-07-28 send it.
    pub fn legacy(&self, method: &str, params: Value) -> RequestBuilder {
        let mut message = json!({ "jsonrpc": "2.0", "id": 1, "method": method });
        message["params"] = params;
        self.mcp().json(&message)
    }

    /// A request in revision 2026-07-28.
    pub fn modern(&self, method: &str, mut params: Value) -> RequestBuilder {
        params["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        let name = params["name"].as_str().or(params["uri"].as_str()).map(String::from);
        let request = self.legacy(method, params);
        let request =
            request.header("mcp-protocol-version", "2026-07-28").header("mcp-method", method);
        name.into_iter().fold(request, |request, name| request.header("mcp-name", name))
    }

    /// The result of a request that must have one.
    pub async fn result(&self, method: &str, params: Value) -> Value {
        let mut reply = self.legacy(method, params).fetch().await.expect(200).json();
        assert!(reply["result"].is_object(), "{reply}");
        reply["result"].take()
    }

    /// 200 while the token works.
    pub async fn status(&self) -> u16 {
        self.legacy("ping", json!({})).fetch().await.status
    }

    pub async fn tool_names(&self) -> Vec<String> {
        column(&self.result("tools/list", json!({})).await["tools"], "name")
    }

    pub async fn try_call(&self, tool: &str, arguments: Value) -> Reply {
        let mut params = json!({ "name": tool });
        params["arguments"] = arguments;
        self.legacy("tools/call", params).fetch().await
    }

    /// The structured result of a call that must succeed.
    pub async fn call(&self, tool: &str, arguments: Value) -> Value {
        let mut reply = self.try_call(tool, arguments).await.expect(200).json();
        assert!(reply["result"]["structuredContent"].is_object(), "{tool}: {reply}");
        reply["result"]["structuredContent"].take()
    }

    /// The message of a call that must end in `isError`.
    pub async fn refusal(&self, tool: &str, arguments: Value) -> String {
        let reply = self.try_call(tool, arguments).await.expect(200).json();
        assert_eq!(reply["result"]["isError"], true, "{tool}: {reply}");
        reply["result"]["content"][0]["text"].as_str().unwrap().into()
    }

    /// Stores text. The project `default` is the home project.
    pub async fn upload(&self, project: &str, slug: &str, text: &str) -> Value {
        let arguments =
            json!({ "project": project, "slug": slug, "contentType": "text/plain", "text": text });
        self.call("store_upload_content", arguments).await
    }
}
