//! Starting and stopping `portcullis serve`.

use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::time::Duration;

use sea_orm::{ConnectionTrait, Statement, TransactionTrait};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use crate::support::*;

/// A server with no user, started up to the set-up link that it prints.
struct Running {
    child: Child,
    http: Http,
    printed: String,
    setup_token: String,
}

impl Running {
    async fn start(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (mut stdout, mut printed) =
            (BufReader::new(child.stdout.as_mut().unwrap()), String::new());
        while !printed.contains("/setup?token=") {
            assert_ne!(stdout.read_line(&mut printed).await.unwrap(), 0, "{printed}");
        }
        let after = |words| printed.split_once(words).unwrap().1.lines().next().unwrap();
        let http = Http::new(after("listening on ").trim_end_matches('.').parse().unwrap());
        Self { child, http, setup_token: after("/setup?token=").into(), printed }
    }

    async fn terminate(&self) {
        let kill = format!("kill -TERM {}", self.child.id().unwrap());
        Command::new("sh").args(["-c", &kill]).run().await.success();
    }

    /// Waits for a clean exit, and gives what was logged.
    async fn log(self) -> String {
        let output = self.child.wait_with_output().await.unwrap();
        assert_eq!(output.status.code(), Some(0));
        String::from_utf8(output.stderr).unwrap()
    }
}

#[tokio::test]
async fn with_no_arguments_it_serves_from_a_private_data_folder() {
    let machine = Machine::new();
    let running = Running::start(&mut machine.portcullis(&[])).await;
    let folder = running.printed.lines().find_map(|line| line.trim().strip_prefix("Data folder"));
    let folder = std::path::Path::new(folder.unwrap().trim());
    assert!(folder.starts_with(machine.path("home")));
    for (name, mode) in [("", 0o700), ("secret.key", 0o600), ("portcullis.db", 0o600)] {
        assert_eq!(folder.join(name).metadata().unwrap().permissions().mode() & 0o777, mode);
    }

    let form = [("token", &*running.setup_token), ("email", "a@b.example"), ("password", PASSWORD)];
    let setup = running.http.post("/setup").header("host", "localhost").form(&form);
    setup.fetch().await.expect(303);
}

#[tokio::test]
async fn metadata_documents_are_advertised_and_warnings_spared_only_at_a_public_https_url() {
    for (url, warning) in [
        ("", Some("is not an address on the internet")),
        ("https://mcp.internal", Some("is not an address on the internet")),
        ("http://mcp.example.com", Some("does not use HTTPS")),
        ("https://mcp.example.com", None),
    ] {
        let machine = Machine::new();
        let running =
            Running::start(machine.portcullis(&[]).env("PORTCULLIS_PUBLIC_URL", url)).await;
        let metadata = running.http.get("/.well-known/oauth-authorization-server").fetch().await;
        let advertised = metadata.json()["client_id_metadata_document_supported"] == true;
        assert_eq!(advertised, warning.is_none(), "{url}");

        running.terminate().await;
        match warning {
            Some(warning) => assert_has(running.log().await, warning),
            None => assert_lacks(running.log().await, "cannot connect"),
        }
    }
}

#[tokio::test]
async fn a_start_that_cannot_work_names_the_cause_and_the_cure() {
    let (server, machine) = (Server::without_users(|_| {}).await, Machine::new());
    let taken = server.url.strip_prefix("http://").unwrap();
    // Permissions would not stop a test that runs as root.
    let unwritable = machine.write("file", "").join("data");
    for (variable, value, cause) in [
        ("PORTCULLIS_LISTEN", taken, "Stop the program that uses this port"),
        ("PORTCULLIS_DATA_DIR", unwritable.to_str().unwrap(), "cannot write to the data folder"),
        ("PORTCULLIS_SECRET_KEY", &"another key ".repeat(4), "not the one that this database"),
        ("PORTCULLIS_SECRET_KEY", "short", "at least 32 characters"),
        ("PORTCULLIS_PUBLIC_URL", "https://app.example/path", "with no path"),
    ] {
        let mut serve = machine.portcullis_on(&server.storage, &["serve"]);
        let message = serve.env(variable, value).run().await.failure();
        assert_has(&message, cause);
        assert_has(&message, variable);
    }
}

#[tokio::test]
async fn sigterm_writes_out_the_records_that_are_still_queued() {
    let (storage, machine) = (TestStorage::new().await, Machine::new());
    let portcullis =
        |line: &str| machine.portcullis_on(&storage, &line.split(' ').collect::<Vec<_>>());
    let running =
        Running::start(portcullis("serve").env("PORTCULLIS_LOG", "portcullis=trace")).await;
    portcullis("user add a@b.example --password-stdin").run_with_input(PASSWORD).await.success();
    let token = portcullis("token create --user a@b.example --name ci").run().await.success();
    let bearer = running.http.bearer(token.trim());

    // While this transaction is open, no record can be written.
    let database = storage.connect().await;
    let obstacle = database.begin().await.unwrap();
    obstacle.execute_unprepared("UPDATE grants SET name = name").await.unwrap();
    for _ in 0..50 {
        bearer.call("whoami", json!({})).await;
    }
    running.terminate().await;
    tokio::time::sleep(Duration::from_millis(300)).await;
    obstacle.commit().await.unwrap();
    assert_lacks(running.log().await, &bearer.token);

    let records =
        Statement::from_string(database.get_database_backend(), "SELECT id FROM activity");
    assert_eq!(database.query_all_raw(records).await.unwrap().len(), 50);
}

#[tokio::test]
async fn a_servers_file_that_names_this_server_does_not_make_it_its_own_upstream() {
    let machine = Machine::new();
    let entries = json!({ "mcpServers": {
        "direct": { "url": "http://localhost:1/mcp" },
        "bridged": { "command": "true", "args": ["mcp-remote", "http://localhost:1/mcp/"] },
    }});
    let mut command = machine.portcullis(&["serve", "--public-url", "http://localhost:1"]);
    command.env("PORTCULLIS_SERVERS", machine.write("mcp.json", entries.to_string()));
    let running = Running::start(&mut command).await;
    running.terminate().await;
    assert_eq!(running.log().await.matches("This is Portcullis itself").count(), 2);
}
