//! `portcullis login` and `logout`.

use std::time::Duration;

use anyhow::{Context, bail};
use portcullis_core::oauth::device;
use reqwest::{Client, StatusCode};
use serde::Deserialize;
use url::Url;

use super::discovery::{self, expect};
use super::stored::{self, Lock, Login, Tokens};

#[derive(Deserialize)]
struct Started {
    device_code: String,
    user_code: String,
    verification_uri: Url,
    expires_in: u64,
    interval: u64,
}

pub async fn login(typed: &str) -> anyhow::Result<()> {
    let http = super::http_client()?;
    let resource =
        discovery::resource(&http, discovery::challenge(&http, &super::mcp_url(typed)?).await?)
            .await?;
    let server = discovery::server(&http, &resource).await?;
    let revocation_endpoint =
        server.revocation_endpoint.context("this is not a Portcullis server")?;

    let request = http
        .post(server.token_endpoint.join(device::PATH)?)
        .form(&[("client_id", device::CLIENT_ID), ("resource", resource.resource.as_str())]);
    let started: Started = expect(request, StatusCode::OK).await?.json().await?;
    println!(
        "Open {} and type this code:\n\n  {}\n\nWaiting for your approval…",
        started.verification_uri,
        started.user_code.escape_debug()
    );
    let waiting = wait_for_approval(&http, &server.token_endpoint, &started);
    let tokens = tokio::time::timeout(Duration::from_secs(started.expires_in), waiting)
        .await
        .context("the code has expired. Run `portcullis login` again")??;

    let lock = Lock::take().await?;
    let replaced = stored::load().ok().flatten();
    let login = Login {
        mcp_url: resource.resource,
        token_endpoint: server.token_endpoint,
        revocation_endpoint,
        tokens,
    };
    lock.save(&login)?;
    println!("Signed in to {}. The login is kept in {}.", login.mcp_url, stored::path()?.display());
    if let Some(replaced) = replaced
        && revoke(&http, &replaced).await.is_err()
    {
        eprintln!(
            "The earlier login to {} could not be revoked. Disconnect it there, under Settings > API & MCP.",
            replaced.mcp_url
        );
    }
    Ok(())
}

async fn wait_for_approval(
    http: &Client,
    endpoint: &Url,
    started: &Started,
) -> anyhow::Result<Tokens> {
    loop {
        tokio::time::sleep(Duration::from_secs(started.interval.max(1))).await;
        match stored::request_tokens(
            http,
            endpoint,
            [("grant_type", device::GRANT_TYPE), ("device_code", &started.device_code)],
        )
        .await
        {
            Ok(Ok(tokens)) => return Ok(tokens),
            Ok(Err(refused))
                if matches!(
                    &*refused.code,
                    "authorization_pending" | "temporarily_unavailable"
                ) => {}
            Ok(Err(refused)) => bail!(refused.description),
            Err(error) => eprintln!("Still trying: {error:#}"),
        }
    }
}

pub async fn logout() -> anyhow::Result<()> {
    let _lock = Lock::take().await?;
    let Some(login) = stored::load()? else {
        println!("There is no stored login.");
        return Ok(());
    };
    let path = stored::path()?;
    revoke(&super::http_client()?, &login).await.with_context(|| {
        format!("the login still works, so it is kept. Try again, or disconnect it in the dashboard and delete {}", path.display())
    })?;
    std::fs::remove_file(path)?;
    println!("Signed out of {}.", login.mcp_url);
    Ok(())
}

async fn revoke(http: &Client, login: &Login) -> anyhow::Result<()> {
    let form = [("client_id", device::CLIENT_ID), ("token", &login.tokens.refresh_token)];
    expect(http.post(login.revocation_endpoint.clone()).form(&form), StatusCode::OK).await.map(drop)
}
