//! The guards around every page.

use crate::support::*;

#[tokio::test]
async fn forms_from_other_sites_are_refused() {
    let (server, ada) = Server::start().await;
    let marks = [
        ("sec-fetch-site", "cross-site"),
        ("sec-fetch-site", "same-site"),
        ("origin", "https://evil.example"),
        ("origin", "null"),
    ];
    for path in ["/projects", "/sign-in", "/sign-out", "/oauth/consent"] {
        for (name, value) in marks {
            let request = server.post(path).header(name, value);
            ada.send(request.form(&[("slug", "planted"), ("name", "x")])).await.expect(403);
        }
    }
    assert_lacks(ada.open("/projects").await.expect(200).text(), "planted");
}

#[tokio::test]
async fn every_page_has_a_strict_policy_and_cannot_be_framed() {
    let (_server, ada) = Server::start().await;
    let pages = "/ /files /projects /projects/ada /activity /settings/api /settings/clients \
                 /settings/security /admin/storage /oauth/device";
    let pages = pages.split_whitespace().map(|path| (path, 200));
    for (path, status) in pages.chain([("/nothing", 404)]) {
        let page = ada.open(path).await.expect(status);
        let policy = page.header("content-security-policy");
        assert_has(policy, "default-src 'none'");
        assert_has(policy, "frame-ancestors 'none'");
        assert_lacks(policy, "'unsafe-inline'");
        assert_eq!(page.header("x-frame-options"), "DENY");
        assert_eq!(page.header("cache-control"), "no-store");
    }
}

#[tokio::test]
async fn sign_in_and_consent_let_the_browser_and_its_popup_return_to_the_client() {
    let (server, ada) = Server::start().await;
    let consent = ada.open(&server.register().await.authorize(&[])).await;
    assert_eq!(consent.header("set-cookie"), "");
    for page in [consent.expect(200), server.get("/sign-in").fetch().await.expect(200)] {
        assert_has(page.header("content-security-policy"), "frame-ancestors 'none'");
        assert_lacks(page.header("content-security-policy"), "form-action");
        assert_eq!(page.header("cross-origin-opener-policy"), "");
    }
}

#[tokio::test]
async fn no_redirect_is_built_from_the_raw_path() {
    let server = Server::without_users(|_| {}).await;
    server.get("//evil.example/").fetch().await.expect(404);
    let other_name = server.get("//evil.example/").header("host", "localhost").fetch().await;
    assert_eq!(other_name.header("location"), format!("{}//evil.example/", server.url));
}

#[tokio::test]
async fn only_an_admin_sets_quotas() {
    let (server, _) = Server::start().await;
    let bob = server.add_user("bob").await;
    bob.open("/admin/storage").await.expect(403);
    bob.submit("/admin/storage", &[("project", "bob"), ("quota", "1 TB")]).await.expect(403);
}

#[tokio::test]
async fn a_form_of_countless_fields_is_refused() {
    let (server, _) = Server::start().await;
    let reply = server.browser().submit("/sign-in", &vec![("a", ""); 5000]).await;
    assert_has(reply.expect(413).text(), "4096 fields");
}
