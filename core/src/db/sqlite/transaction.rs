//! Writing, which waits for the disk and for other processes, and so happens on other threads.

use std::sync::{Arc, Mutex, PoisonError};

use rusqlite::Connection;
use sea_orm::{ColumnType, Statement, Value};
use tokio::sync::OwnedMutexGuard;

use super::{Database, blocking, fault, statement};
use crate::db::{PATIENCE, Result};

/// The turn to write. Dropping it rolls back what has not been committed.
pub(super) struct Writer {
    db: Database,
    connection: Option<Connection>,
    _turn: OwnedMutexGuard<()>,
}

impl Writer {
    pub fn connection(&mut self) -> rusqlite::Result<&Connection> {
        let connection = self.connection.take().map_or_else(|| self.db.0.writer.take(), Ok)?;
        Ok(self.connection.insert(connection))
    }

    pub fn begin(&mut self) -> rusqlite::Result<()> {
        self.connection()?.prepare_cached("BEGIN IMMEDIATE")?.raw_execute().map(drop)
    }

    /// SQLite ends a transaction by itself on some faults, after which no statement may commit alone.
    pub fn in_transaction(&mut self) -> rusqlite::Result<&Connection> {
        let open = Some(self.connection()?).filter(|connection| !connection.is_autocommit());
        open.ok_or(rusqlite::Error::InvalidQuery)
    }

    pub fn commit(&mut self) -> rusqlite::Result<()> {
        self.in_transaction()?.prepare_cached("COMMIT")?.raw_execute().map(drop)
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        if let Some(connection) = self.connection.take()
            && (connection.is_autocommit() || connection.execute_batch("ROLLBACK").is_ok())
        {
            self.db.0.writer.put_back(connection);
        }
    }
}

impl Database {
    pub(super) async fn writer(&self) -> Result<Writer> {
        let turn = tokio::time::timeout(PATIENCE, self.0.turn_to_write.clone().lock_owned()).await;
        let turn = turn.map_err(|_| fault("the database stayed busy"))?;
        Ok(Writer { db: self.clone(), connection: None, _turn: turn })
    }

    pub async fn begin(&self) -> Result<Transaction> {
        let txn = Transaction(Arc::new(Mutex::new(self.writer().await?)));
        txn.with(Writer::begin).await?;
        Ok(txn)
    }
}

/// Shared with the statement in progress, so that a cancelled caller rolls back only after it.
pub struct Transaction(Arc<Mutex<Writer>>);

impl Transaction {
    pub async fn read(&self, query: Statement, columns: Vec<ColumnType>) -> Result<Vec<Value>> {
        self.with(move |writer| statement::read(writer.in_transaction()?, &query, &columns)).await
    }

    pub async fn write(&self, statement: Statement) -> Result<u64> {
        self.with(move |writer| statement::write(writer.in_transaction()?, &statement)).await
    }

    pub async fn write_all(
        &self,
        mut statements: impl Iterator<Item = Statement> + Send + 'static,
    ) -> Result<()> {
        self.with(move |writer| {
            let db = writer.in_transaction()?;
            statements.try_for_each(|statement| statement::write(db, &statement).map(drop))
        })
        .await
    }

    pub async fn commit(self) -> Result<()> {
        self.with(Writer::commit).await
    }

    async fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Writer) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        let writer = self.0.clone();
        blocking(move || work(&mut writer.lock().unwrap_or_else(PoisonError::into_inner))).await
    }
}
