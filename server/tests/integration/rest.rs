//! What the REST API adds to the operations: streams, problems and its description.

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use sha2::{Digest, Sha256};

use crate::support::*;

const CONTENT: &str = "/projects/default/content/dir/big%20file.bin";

#[tokio::test]
async fn a_stream_larger_than_a_tool_call_goes_up_and_comes_back() {
    let (_server, ada) = Server::start().await;
    let bearer = ada.token(Allow::WRITE).await;
    let chunks: Vec<_> = (0..30).map(|byte| Bytes::from(vec![byte; 1_000_000])).collect();
    let digest = Sha256::digest(chunks.concat());
    let body = reqwest::Body::wrap_stream(stream::iter(chunks).map(std::io::Result::Ok));
    let request = bearer.rest(Method::PUT, CONTENT).header("content-type", "video/mp4");
    let object = request.body(body).fetch().await.expect(201).json();
    assert_eq!(
        (&object["slug"], &object["size"]),
        (&json!("dir/big file.bin"), &json!(30_000_000))
    );

    let download = bearer.rest(Method::GET, CONTENT).fetch().await.expect(200);
    assert_eq!(download.header("content-type"), "video/mp4");
    assert_eq!(download.header("content-length"), "30000000");
    assert_eq!(Sha256::digest(&download.body), digest);
}

#[tokio::test]
async fn an_announced_size_over_one_gibibyte_is_refused_before_any_byte_is_sent() {
    let (_server, ada) = Server::start().await;
    let bearer = ada.token(Allow::WRITE).await;
    let put = format!("PUT /api/v1{CONTENT}");
    let announce = |size| format!("Expect: 100-continue\r\nContent-Length: {size}\r\n\r\n");
    assert_eq!(bearer.raw(&put, &announce(1_073_741_825)).await, "HTTP/1.1 413 Payload Too Large");
    assert_eq!(bearer.raw(&put, &announce(1_073_741_824)).await, "HTTP/1.1 100 Continue");
}

#[tokio::test]
async fn an_upload_that_breaks_off_or_outgrows_the_quota_changes_nothing() {
    let (_server, ada) = Server::start().await;
    let bearer = ada.token(Allow::WRITE).await;
    bearer.rest(Method::PUT, CONTENT).body("old").fetch().await.expect(201);
    ada.submit("/admin/storage", &[("project", "ada"), ("quota", "8 B")]).await.expect(303);

    let put = format!("PUT /api/v1{CONTENT}?overwrite=true");
    for (rest, status) in [("broken\r\n", "400"), ("6\r\nlonger\r\n0\r\n\r\n", "413")] {
        let chunked = format!("Transfer-Encoding: chunked\r\n\r\n3\r\nnew\r\n{rest}");
        assert_has(bearer.raw(&put, &chunked).await, status);
        assert_eq!(bearer.rest(Method::GET, CONTENT).fetch().await.text(), "old");
    }
    assert_eq!(bearer.call("project_get", json!({})).await["usedBytes"], 3);
}

#[tokio::test]
async fn every_error_is_a_problem_document() {
    let (server, ada) = Server::start().await;
    let bearer = ada.token(Allow::WRITE).await;
    bearer.upload("ada", "a", "a").await;
    let post = || bearer.rest(Method::POST, "/projects/ada/objects");
    for (request, status, title) in [
        (post().body("{"), 400, "Bad Request"),
        (bearer.rest(Method::GET, "/projects/ada/objects/%FF"), 400, "Bad Request"),
        (bearer.rest(Method::GET, "/projects/ada/objects/%00"), 400, "Bad Request"),
        (post().json(&json!({ "project": "bob", "slug": "b", "text": "" })), 400, "Bad Request"),
        (server.get("/api/v1/whoami"), 401, "Unauthorized"),
        (bearer.rest(Method::GET, "/keys"), 403, "Forbidden"),
        (bearer.rest(Method::GET, "/projects/ada/content/missing"), 404, "Not Found"),
        (bearer.rest(Method::GET, "/nothing"), 404, "Not Found"),
        (bearer.rest(Method::DELETE, "/whoami"), 405, "Method Not Allowed"),
        (post().json(&json!({ "slug": "a", "text": "" })), 409, "Conflict"),
        (post().form(&[("slug", "b")]), 415, "Unsupported Media Type"),
    ] {
        let reply = request.fetch().await.expect(status);
        assert_eq!(reply.header("content-type"), "application/problem+json");
        let detail = reply.json()["detail"].as_str().unwrap().to_owned();
        assert_eq!(
            reply.json(),
            json!({ "type": "about:blank", "title": title, "status": status, "detail": detail })
        );
    }
}

#[tokio::test]
async fn the_challenges_are_those_of_mcp() {
    let (server, ada) = Server::start().await;
    for bearer in [server.bearer("pc_unknown"), ada.token(Allow::READ).await] {
        let by_mcp = bearer.try_call("key_list", json!({})).await;
        let by_rest = bearer.rest(Method::GET, "/keys").fetch().await.expect(by_mcp.status);
        assert_has(by_rest.header("www-authenticate"), "error=");
        assert_eq!(by_rest.header("www-authenticate"), by_mcp.header("www-authenticate"));
    }
}

#[tokio::test]
async fn the_openapi_document_describes_every_tool_and_the_two_streams() {
    let (server, ada) = Server::start().await;
    let document = server.get("/api/v1/openapi.json").fetch().await.expect(200).json();
    let paths = document["paths"].as_object().unwrap().values();
    let operations: Value =
        paths.flat_map(|path| path.as_object().unwrap().values().cloned()).collect();
    let mut described = column(&operations, "operationId");
    let mut expected = ada.token(Allow::MANAGE).await.tool_names().await;
    expected.extend(["store_download".into(), "store_upload".into()]);
    described.sort();
    expected.sort();
    assert_eq!(described, expected);
}
