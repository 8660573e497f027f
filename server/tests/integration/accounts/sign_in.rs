//! Passwords, sessions and the throttle.

use crate::support::*;

const ADA: &str = "ada@example.com";

async fn sign_in_from(server: &Server, address: &str, password: &str) -> u16 {
    let request = server.post("/sign-in").header("x-forwarded-for", address);
    request.form(&[("email", ADA), ("password", password)]).fetch().await.status
}

async fn status_with_cookies(server: &Server, cookies: &str) -> u16 {
    server.get("/settings/api").header("cookie", cookies).fetch().await.status
}

#[tokio::test]
async fn the_email_may_have_any_case_and_stray_spaces() {
    let (server, _) = Server::start().await;
    let browser = server.browser();
    browser.sign_in("  Ada@EXAMPLE.com \t", PASSWORD).await.expect(303);
    assert_has(browser.open("/settings/api").await.expect(200).text(), ADA);
}

#[tokio::test]
async fn a_wrong_password_and_an_unknown_email_get_the_same_answer() {
    let (server, _) = Server::start().await;
    for (email, password) in [(ADA, "wrong password"), ("nobody@example.com", PASSWORD)] {
        let reply = server.browser().sign_in(email, password).await.expect(400);
        assert_has(reply.text(), "The email or the password is wrong.");
        assert_eq!(reply.header("set-cookie"), "");
    }
}

#[tokio::test]
async fn guessing_is_throttled_but_the_owners_browser_still_signs_in() {
    let (server, ada) = Server::start().await;
    ada.submit("/sign-out", &[]).await.expect(303);
    let stranger = server.browser();
    for _ in 0..10 {
        stranger.sign_in(ADA, "a guess").await.expect(400);
    }
    let throttled = stranger.sign_in(ADA, PASSWORD).await.expect(429);
    assert_eq!(throttled.header("retry-after"), "901");

    ada.sign_in(ADA, PASSWORD).await.expect(303);
    server.clock.advance(15 * MINUTE);
    stranger.sign_in(ADA, PASSWORD).await.expect(303);
}

#[tokio::test]
async fn guesses_from_many_addresses_do_not_lock_the_owner_out() {
    let proxy = vec!["127.0.0.1/32".parse().unwrap()];
    let (server, _) = Server::start_with(|options| options.settings.trusted_proxies = proxy).await;
    for guess in 0..50 {
        assert_eq!(sign_in_from(&server, &format!("192.0.2.{guess}"), "a guess").await, 400);
    }
    assert_eq!(sign_in_from(&server, "192.0.2.1", "a guess").await, 400);
    assert_eq!(sign_in_from(&server, "192.0.2.1", "a guess").await, 429);
    assert_eq!(sign_in_from(&server, "198.51.100.7", PASSWORD).await, 303);
}

#[tokio::test]
async fn neither_parallel_guesses_nor_an_invented_address_escape_the_throttle() {
    let (server, _) = Server::start().await;
    let addresses: Vec<_> = (0..14).map(|host| format!("192.0.2.{host}")).collect();
    let guesses = addresses.iter().map(|address| sign_in_from(&server, address, "a guess"));
    let mut statuses = futures_util::future::join_all(guesses).await;
    statuses.sort_unstable();
    assert_eq!(statuses, [[400; 10].as_slice(), &[429; 4]].concat());
}

#[tokio::test]
async fn signing_in_replaces_the_session_id() {
    let (server, ada) = Server::start().await;
    let (old_id, old_cookies) = (ada.cookie("portcullis"), ada.cookies());
    ada.sign_in(ADA, PASSWORD).await.expect(303);
    assert_ne!(ada.cookie("portcullis"), old_id);
    assert_eq!(status_with_cookies(&server, &old_cookies).await, 303);
    assert_eq!(status_with_cookies(&server, &ada.cookies()).await, 200);
}

#[tokio::test]
async fn signing_out_ends_the_session_on_the_server() {
    let (server, ada) = Server::start().await;
    let copied = ada.cookies();
    assert_eq!(ada.submit("/sign-out", &[]).await.expect(303).header("location"), "/sign-in");
    assert_eq!(status_with_cookies(&server, &copied).await, 303);
}

#[tokio::test]
async fn a_session_works_on_every_replica_for_thirty_days() {
    let (server, ada) = Server::start().await;
    server.clock.advance(29 * DAY);
    assert_eq!(status_with_cookies(&server.replica().await, &ada.cookies()).await, 200);
    server.clock.advance(DAY);
    assert_eq!(status_with_cookies(&server, &ada.cookies()).await, 303);
}

#[tokio::test]
async fn the_cookie_is_hidden_from_scripts_and_secure_under_https() {
    let (server, _) =
        Server::start_with(|options| options.public_url = Some("https://app.example")).await;
    let reply = server.browser().sign_in(ADA, PASSWORD).await;
    let mut cookies = reply.headers.get_all("set-cookie").iter().map(|c| c.to_str().unwrap());
    let session = cookies.find(|cookie| cookie.starts_with("__Host-portcullis=")).unwrap();
    for attribute in ["HttpOnly", "Secure", "SameSite=Lax", "Path=/"] {
        assert_has(session, attribute);
    }
}

#[tokio::test]
async fn the_return_address_stays_on_this_site() {
    let (server, _) = Server::start().await;
    let elsewhere = [
        "https://evil.example/",
        "//evil.example",
        "/\\evil.example",
        "/\t/evil.example",
        "javascript:alert(1)",
        &format!("{}@evil.example/", server.url),
    ];
    let cases = elsewhere.map(|next| (next, "/"));
    for (next, path) in cases.into_iter().chain([("/files?prefix=a", "/files?prefix=a")]) {
        let form = [("email", ADA), ("password", PASSWORD), ("next", next)];
        let reply = server.browser().submit("/sign-in", &form).await.expect(303);
        assert_eq!(reply.header("location"), format!("{}{path}", server.url), "{next}");
    }
}
