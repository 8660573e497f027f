//! Connections to SQLite or PostgreSQL.

use std::ops::Deref;
use std::time::Duration;

use portcullis_migrations::{Migrator, MigratorTrait};
use sea_orm::sqlx::sqlite::{SqliteJournalMode, SqliteSynchronous};
use sea_orm::{
    ColumnTrait, Condition, ConnectOptions, ConnectionTrait, Database, DatabaseConnection,
    DatabaseTransaction, DbBackend, DbErr, EntityTrait, QueryFilter, QueryOrder, QuerySelect,
    QueryTrait, SqliteTransactionMode, Statement, TransactionOptions, TransactionTrait,
};

/// A busy database is waited out: clients drop their tokens when a refresh fails.
const PATIENCE: Duration = Duration::from_secs(25);

/// Dereferences to the pool for reading. Every write goes through [`Db::begin`] or [`Db::writer`].
#[derive(Clone)]
pub struct Db {
    readers: DatabaseConnection,
    writer: DatabaseConnection,
}

pub type Txn = DatabaseTransaction;

impl Db {
    pub async fn connect(url: &str) -> Result<Self, DbErr> {
        if url.starts_with("sqlite:") {
            // SQLite admits one writer at a time, and a queue for one connection is fairer than its lock.
            let writer = pool(url, 1).await?;
            Ok(Self { readers: pool(url, 4).await?, writer })
        } else {
            let readers = pool(url, 16).await?;
            Ok(Self { writer: readers.clone(), readers })
        }
    }

    /// Brings the schema up to date, once however many processes start together.
    pub async fn migrate(&self) -> Result<(), DbErr> {
        let txn = self.begin().await?;
        take_turns(&txn, "migration").await?;
        let known = Migrator::migrations();
        let applied = Migrator::get_migration_models(&txn).await?;
        if applied.iter().any(|applied| known.iter().all(|known| known.name() != applied.version)) {
            return Err(DbErr::Migration(
                "it was written by a newer version of Portcullis, and has been left as it is"
                    .into(),
            ));
        }
        Migrator::up(&txn, None).await?;
        txn.commit().await
    }

    /// For a write that is a single statement.
    pub fn writer(&self) -> &DatabaseConnection {
        &self.writer
    }

    pub async fn begin(&self) -> Result<Txn, DbErr> {
        let sqlite_transaction_mode = Some(SqliteTransactionMode::Immediate);
        self.writer
            .begin_with_options(TransactionOptions {
                sqlite_transaction_mode,
                ..Default::default()
            })
            .await
    }

    pub async fn close(&self) -> Result<(), DbErr> {
        self.readers.close_by_ref().await?;
        self.writer.close_by_ref().await
    }
}

impl Deref for Db {
    type Target = DatabaseConnection;

    fn deref(&self) -> &DatabaseConnection {
        &self.readers
    }
}

/// Waits for other transactions that named the same `subject`. On SQLite, all writers wait anyway.
pub async fn take_turns(txn: &Txn, subject: &str) -> Result<(), DbErr> {
    if txn.get_database_backend() == DbBackend::Postgres {
        let lock = "SELECT pg_advisory_xact_lock(hashtext($1))";
        txn.execute_raw(Statement::from_sql_and_values(
            DbBackend::Postgres,
            lock,
            [subject.into()],
        ))
        .await?;
    }
    Ok(())
}

/// Deletes all but the newest `count` of the matching rows.
pub async fn keep_newest<E: EntityTrait>(
    txn: &Txn,
    rows: impl Into<Condition>,
    id: E::Column,
    count: u64,
) -> Result<(), DbErr> {
    let newest_first = E::find().filter(rows.into()).order_by_desc(id).select_only().column(id);
    let surplus = newest_first.offset(count).limit(i64::MAX.unsigned_abs()).into_query();
    E::delete_many().filter(id.in_subquery(surplus)).exec(txn).await.map(drop)
}

async fn pool(url: &str, size: u32) -> Result<DatabaseConnection, DbErr> {
    let mut options = ConnectOptions::new(url);
    options
        .max_connections(size)
        .acquire_timeout(PATIENCE)
        .test_before_acquire(false)
        .sqlx_logging(false);
    if !url.starts_with("sqlite:") {
        // A restart of PostgreSQL leaves dead connections in the pool.
        options.test_before_acquire_if_idle_for(Duration::from_secs(1));
    }
    options.map_sqlx_sqlite_opts(|sqlite| {
        sqlite
            .create_if_missing(true)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Full)
            .busy_timeout(PATIENCE)
    });
    Database::connect(options).await
}
