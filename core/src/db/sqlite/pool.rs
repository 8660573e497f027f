//! Connections to one SQLite file, which are opened when they are first needed.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, Result};

use crate::db::PATIENCE;

const PREPARED_STATEMENTS: usize = 96;

pub struct Pool {
    file: PathBuf,
    pragmas: &'static str,
    idle: Mutex<Vec<Connection>>,
}

impl Pool {
    pub fn new(file: PathBuf, pragmas: &'static str) -> Self {
        Self { file, pragmas, idle: Mutex::default() }
    }

    pub fn take(&self) -> Result<Connection> {
        let idle = self.idle().pop();
        idle.map_or_else(|| self.open(), Ok)
    }

    pub fn put_back(&self, connection: Connection) {
        self.idle().push(connection);
    }

    pub fn close_idle(&self) {
        self.idle().clear();
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Connection>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn open(&self) -> Result<Connection> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(&self.file, flags)?;
        connection.busy_timeout(PATIENCE)?;
        connection.set_prepared_statement_cache_capacity(PREPARED_STATEMENTS);
        // Otherwise a statement whose LIMIT is a parameter is compiled again at every use.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        connection.execute_batch(self.pragmas)?;
        Ok(connection)
    }
}
