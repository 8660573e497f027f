//! Tool arguments as models really send them.

use crate::support::*;

#[tokio::test]
async fn loose_spellings_of_a_call_mean_what_they_plainly_say() {
    let (_server, ada) = Server::start().await;
    let bearer = ada.token(Allow::WRITE).await;
    bearer.upload("ada", "a.txt", "0123456789").await;
    for arguments in [
        json!({ "slug": "a.txt", "offset": "2", "limit": "3" }),
        json!({ "slug": " a.txt ", "offset": 2.0, "limit": 3, "project": null }),
        json!({ "Slug": "a.txt", "OFFSET": 2, "limit": 3, "project": "" }),
        json!({ "slug": "a.txt", "offset": 2, "limit": 3, "project": "ADA", "unused": null }),
        json!(r#"{"slug":"a.txt","offset":2,"limit":3}"#),
    ] {
        assert_eq!(bearer.call("store_read_content", arguments).await["text"], "234");
    }
}

#[tokio::test]
async fn no_arguments_may_be_spelled_in_many_ways() {
    let (_server, ada) = Server::start().await;
    let bearer = ada.token(Allow::READ).await;
    for nothing in [json!(null), json!([]), json!(""), json!("{}"), json!({ "project": "ada" })] {
        assert_eq!(bearer.call("project_list", nothing).await["projects"][0]["slug"], "ada");
    }
    assert_eq!(bearer.call("whoami", json!({ "random_string": "x" })).await["name"], "ada");
}

#[tokio::test]
async fn an_upload_may_fill_in_every_field_or_give_json_as_its_text() {
    let (_server, ada) = Server::start().await;
    let bearer = ada.token(Allow::WRITE).await;
    for (mut arguments, stored) in [
        (json!({ "text": "hi", "contentBase64": "", "title": "" }), "hi"),
        (json!({ "text": "", "content_base64": "aG8=", "Content-Type": "text/plain" }), "ho"),
        (json!({ "text": { "a": [1] }, "contentBase64": null }), r#"{"a":[1]}"#),
        (json!({ "text": " \n" }), " \n"),
        (json!({ "text": "" }), ""),
    ] {
        arguments["slug"] = 2030.into();
        arguments["overwrite"] = "True".into();
        bearer.call("store_upload_content", arguments).await;
        assert_eq!(
            bearer.call("store_read_content", json!({ "slug": "2030" })).await["text"],
            stored
        );
    }
}

#[tokio::test]
async fn lists_choices_and_times_are_read_in_their_usual_forms() {
    let (_server, ada) = Server::start().await;
    let bearer = ada.token(Allow::MANAGE).await;
    for uris in ["https://a.example/back", r#"["https://a.example/back"]"#] {
        let input = json!({ "name": "App", "redirectUris": uris, "clientType": "Public" });
        let client = bearer.call("oauth_create_client", input).await;
        assert_eq!(client["redirect_uris"], json!(["https://a.example/back"]));
        assert_eq!(client["client_type"], "public");
    }
    for (typed, meant) in [
        ("2030-02-01", json!("2030-02-01T23:59:59Z")),
        ("2030-02-01 12:00:00", json!("2030-02-01T12:00:00Z")),
        ("2030-02-01T12:00:00.000+02:00", json!("2030-02-01T10:00:00Z")),
        ("Never", json!(null)),
    ] {
        let key = bearer.call("key_create_app", json!({ "name": "k", "expires_at": typed })).await;
        assert_eq!(key["expiresAt"], meant);
    }
}

#[tokio::test]
async fn what_cannot_be_understood_is_explained_and_never_guessed() {
    let (_server, ada) = Server::start().await;
    let bearer = ada.token(Allow::MANAGE).await;
    let (upload, read, key) = ("store_upload_content", "store_read_content", "key_create_app");
    for (tool, arguments, explanation) in [
        (
            upload,
            json!({ "slug": "a", "text": "a", "projectId": "b" }),
            "no argument \"projectId\"",
        ),
        (upload, json!({ "slug": "a", "path": "notes.md" }), "no argument \"path\""),
        (upload, json!({ "slug": "a" }), "exactly one of"),
        (upload, json!({ "slug": "a", "text": "a", "contentBase64": "Yg==" }), "exactly one of"),
        (upload, json!({ "slug": "a", "Slug": "b", "text": "a" }), "`slug` is given twice"),
        (upload, json!({ "slug": "a", "text": "a", "overwrite": "maybe" }), "true or false"),
        (upload, json!({ "slug": "a", "text": "a", "contentType": "md" }), "not a media type"),
        (read, json!({}), "Missing: `slug`"),
        (read, json!({ "slug": "a", "offset": -1 }), "`offset` must be a whole number"),
        (read, json!([1, 2]), "must be a JSON object"),
        (key, json!({ "name": "k", "scope": "manage" }), "one of `read`, `write`"),
        (key, json!({ "name": "k", "expiresAt": "soon" }), "such as 2030-01-02T00:00:00Z"),
        (key, json!({ "name": "k", "expiresAt": "2029-01-01" }), "it is now 2030-01-01T00:00:00Z"),
    ] {
        assert_has(bearer.refusal(tool, arguments).await, explanation);
    }
    assert_eq!(bearer.call("project_get", json!({})).await["objectCount"], 0);
}

#[tokio::test]
async fn no_odd_value_in_any_argument_causes_a_fault_or_an_oversized_reply() {
    let (_server, ada) = Server::start().await;
    let bearer = ada.token(Allow::MANAGE).await;
    bearer.upload("ada", "ada", "text").await;
    let odd = [json!("a\0b"), json!("é".repeat(60_000)), json!(u64::MAX), json!([{ "a": null }])];
    for tool in bearer.result("tools/list", json!({})).await["tools"].as_array().unwrap() {
        let (name, schema) = (tool["name"].as_str().unwrap(), &tool["inputSchema"]);
        let required = schema["required"].as_array().into_iter().flatten();
        let usual: Value = required.map(|name| (name.as_str().unwrap(), "ada")).collect();
        for argument in schema["properties"].as_object().unwrap().keys() {
            for value in &odd {
                let mut arguments = usual.clone();
                arguments[argument] = value.clone();
                let reply = bearer.try_call(name, arguments).await;
                assert_eq!(reply.status, 200, "{name} {argument}: {}", reply.text());
                assert!(reply.body.len() < 50_000, "{name} {argument}");
            }
        }
    }
}
