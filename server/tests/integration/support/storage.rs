use portcullis_core::Storage;
use sea_orm::{ConnectionTrait, Database, DatabaseConnection, Statement};
use tempfile::TempDir;
use url::Url;

/// A data folder and a database that belong to one test, and go when it ends.
pub struct TestStorage {
    pub folder: TempDir,
    pub postgres: Option<Url>,
}

fn postgres_server() -> Option<String> {
    std::env::var("PORTCULLIS_TEST_POSTGRES").ok().filter(|url| !url.is_empty())
}

async fn on_postgres_server(statement: String) {
    let server = Database::connect(postgres_server().unwrap()).await.unwrap();
    server.execute_unprepared(&statement).await.unwrap();
    server.close().await.unwrap();
}

impl TestStorage {
    pub async fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("portcullis_").rand_bytes(12).tempdir();
        let folder = folder.unwrap();
        let mut postgres = postgres_server().map(|url| Url::parse(&url).unwrap());
        if let Some(url) = &mut postgres {
            let name = folder.path().file_name().unwrap().to_string_lossy().to_lowercase();
            on_postgres_server(format!("CREATE DATABASE {name}")).await;
            url.set_path(&name);
        }
        Self { folder, postgres }
    }

    pub fn config(&self) -> Storage {
        Storage {
            data_dir: self.folder.path().into(),
            database_url: self.postgres.as_ref().map(Url::to_string),
            ..Storage::default()
        }
    }

    /// A connection behind the server's back.
    pub async fn connect(&self) -> DatabaseConnection {
        let sqlite = || format!("sqlite://{}/portcullis.db", self.folder.path().display());
        let url = self.postgres.as_ref().map_or_else(sqlite, Url::to_string);
        Database::connect(url).await.unwrap()
    }

    pub async fn row_count(&self, table: &str) -> i64 {
        let database = self.connect().await;
        let sql = format!("SELECT count(*) FROM {table}");
        let row =
            database.query_one_raw(Statement::from_string(database.get_database_backend(), sql));
        row.await.unwrap().unwrap().try_get_by_index(0).unwrap()
    }

    pub async fn execute(&self, sql: &str) {
        let database = self.connect().await;
        database.execute_unprepared(sql).await.unwrap();
        database.close().await.unwrap();
    }
}

impl Drop for TestStorage {
    fn drop(&mut self) {
        let Some(url) = &self.postgres else { return };
        let statement = format!("DROP DATABASE {} WITH (FORCE)", &url.path()[1..]);
        // The test's own runtime cannot be waited on from here.
        let _ = std::thread::spawn(|| {
            tokio::runtime::Runtime::new().unwrap().block_on(on_postgres_server(statement));
        })
        .join();
    }
}
