//! Storing and deleting objects, within limits.

use futures_util::future::join_all;

use crate::support::*;

const UPLOAD: &str = "store_upload_content";

async fn usage(bearer: &Bearer) -> Value {
    let project = bearer.call("project_get", json!({})).await;
    json!([project["objectCount"], project["usedBytes"]])
}

async fn set_quota(admin: &Person, quota: &str) {
    admin.submit("/admin/storage", &[("project", "ada"), ("quota", quota)]).await.expect(303);
}

#[tokio::test]
async fn an_object_is_described_and_then_deleted_with_confirmation() {
    let (_server, ada) = Server::start().await;
    let bearer = ada.token(Allow::WRITE).await;
    let input =
        json!({ "slug": "r/q3.md", "contentType": "text/markdown", "text": "abc", "title": "Q3" });
    let described = json!({
        "project": "ada", "slug": "r/q3.md", "title": "Q3", "contentType": "text/markdown",
        "size": 3, "updatedAt": "2030-01-01T00:00:00Z",
        "sha256": "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
    });
    assert_eq!(bearer.call(UPLOAD, input).await, described);
    assert_eq!(bearer.call("store_get_object", json!({ "slug": "r/q3.md" })).await, described);

    let delete = |confirm| json!({ "slug": "r/q3.md", "confirm": confirm });
    assert_has(bearer.refusal("store_delete_object", delete("yes")).await, "must repeat");
    assert_eq!(usage(&bearer).await, json!([1, 3]));
    bearer.call("store_delete_object", delete("r/q3.md")).await;
    assert_eq!(usage(&bearer).await, json!([0, 0]));
}

#[tokio::test]
async fn a_taken_slug_is_replaced_only_when_asked() {
    let (_server, ada) = Server::start().await;
    let bearer = ada.token(Allow::WRITE).await;
    let read = || bearer.call("store_read_content", json!({ "slug": "caf\u{E9}" }));
    bearer.upload("ada", "cafe\u{301}", "first").await;
    let again =
        |overwrite| json!({ "slug": "caf\u{E9}", "text": "second", "overwrite": overwrite });
    assert_has(bearer.refusal(UPLOAD, again(false)).await, "set overwrite=true");
    assert_eq!(read().await["text"], "first");
    bearer.call(UPLOAD, again(true)).await;
    assert_eq!(read().await["text"], "second");
    assert_eq!(usage(&bearer).await, json!([1, 6]));
}

#[tokio::test]
async fn a_tool_call_carries_twenty_five_mebibytes_and_no_more() {
    let (_server, ada) = Server::start().await;
    let bearer = ada.token(Allow::WRITE).await;
    let upload = |size| {
        let start = r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name""#;
        let arguments = format!(r#"{{"slug":"big","text":"{}"}}"#, "x".repeat(size));
        bearer.mcp().body(format!(r#"{start}:"{UPLOAD}","arguments":{arguments}}}}}"#)).fetch()
    };
    assert_has(upload(26_214_401).await.text(), "A tool call can carry 25.0 MiB");
    assert_eq!(usage(&bearer).await, json!([0, 0]));
    upload(26_214_400).await.expect(200);
    assert_eq!(usage(&bearer).await, json!([1, 26_214_400]));
}

#[tokio::test]
async fn base64_may_be_wrapped_unpadded_or_url_safe() {
    let (_server, ada) = Server::start().await;
    let bearer = ada.token(Allow::WRITE).await;
    let upload = |base64| json!({ "slug": "b", "contentBase64": base64, "overwrite": true });
    for base64 in
        ["+/+/AA==", "+/+/\r\nAA==\n", "+/+/AA", "-_-_AA", "data:image/png;base64,+/+/AA=="]
    {
        bearer.call(UPLOAD, upload(base64)).await;
        let piece = bearer.call("store_read_content", json!({ "slug": "b" })).await;
        assert_eq!(piece["contentBase64"], "+/+/AA==", "{base64}");
    }
    assert_has(bearer.refusal(UPLOAD, upload("plain text!")).await, "is not base64");
}

#[tokio::test]
async fn a_slug_is_never_a_file_path() {
    let (_server, ada) = Server::start().await;
    let bearer = ada.token(Allow::WRITE).await;
    for slug in
        ["/a", "../a", "a/../b", "a//b", "a/", "C:\\a", "a\nb", "\u{202E}a", &"a".repeat(513)]
    {
        assert_has(
            bearer.refusal(UPLOAD, json!({ "slug": slug, "text": "x" })).await,
            "not a slug",
        );
    }
}

#[tokio::test]
async fn a_quota_stops_growth_and_nothing_else() {
    let (_server, ada) = Server::start().await;
    let bearer = ada.token(Allow::WRITE).await;
    set_quota(&ada, "10 B").await;
    bearer.upload("ada", "a", "0123456789").await;
    assert_has(bearer.refusal(UPLOAD, json!({ "slug": "b", "text": "x" })).await, "has no room");

    set_quota(&ada, "2 B").await;
    bearer.call(UPLOAD, json!({ "slug": "a", "text": "01234", "overwrite": true })).await;
    set_quota(&ada, "1 kB").await;
    bearer.upload("ada", "b", "x").await;
    assert_eq!(usage(&bearer).await, json!([2, 6]));
}

#[tokio::test(flavor = "multi_thread")]
async fn racing_uploads_neither_share_a_slug_nor_pass_the_quota() {
    let (_server, ada) = Server::start().await;
    let bearer = ada.token(Allow::WRITE).await;
    let upload = |slug: String| bearer.try_call(UPLOAD, json!({ "slug": slug, "text": "1234" }));
    let replies = join_all((0..8).map(|_| upload("same".into()))).await;
    assert_eq!(replies.iter().filter(|reply| reply.text().contains("exists already")).count(), 7);

    set_quota(&ada, "14 B").await;
    join_all((0..8).map(|number| upload(number.to_string()))).await;
    assert_eq!(usage(&bearer).await, json!([3, 12]));
}

#[tokio::test]
async fn an_upload_form_that_never_begins_is_refused_before_it_is_all_in_memory() {
    let (server, ada) = Server::start().await;
    let request =
        server.post("/files/upload").header("content-type", "multipart/form-data; boundary=b");
    assert_has(
        ada.send(request.body(vec![b'a'; 12 << 20])).await.expect(400).text(),
        "interrupted",
    );
}
