//! Group commit: the writes that arrive while the writer is busy share its next transaction.

use std::sync::{Mutex, MutexGuard, PoisonError};

use sea_orm::sea_query::{QueryBuilder, SqlWriterValues, SqliteQueryBuilder};
use sea_orm::{DbBackend, Statement};
use tokio::sync::oneshot;

use super::transaction::Writer;
use super::{Database, fault, statement};
use crate::db::{Change, Result};

#[derive(Default)]
pub struct Queue(Mutex<Vec<Job>>);

struct Job {
    main: Statement,
    others: Vec<Statement>,
    reply: oneshot::Sender<Result<u64>>,
}

impl Queue {
    fn jobs(&self) -> MutexGuard<'_, Vec<Job>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Database {
    pub async fn commit_in_group(&self, main: &Change, others: &[Change]) -> Result<u64> {
        let (main, others) = (build(main), others.iter().map(build).collect());
        let (reply, outcome) = oneshot::channel();
        let is_first = {
            let mut jobs = self.0.group.jobs();
            jobs.push(Job { main, others, reply });
            jobs.len() == 1
        };
        if is_first {
            // A task of its own, because the others depend on it even if this caller leaves.
            let db = self.clone();
            tokio::spawn(async move {
                let writer = db.writer().await;
                tokio::task::spawn_blocking(move || db.commit_group(writer));
            });
        }
        outcome.await.map_err(fault)?
    }

    fn commit_group(&self, writer: Result<Writer>) {
        let jobs = std::mem::take(&mut *self.0.group.jobs());
        let outcomes = writer.and_then(|writer| write(writer, &jobs).map_err(fault));
        for (index, job) in jobs.into_iter().enumerate() {
            let _ = job.reply.send(outcomes.as_ref().map(|all| all[index]).map_err(Clone::clone));
        }
    }
}

fn build(change: &Change) -> Statement {
    let mut sql = SqlWriterValues::new("?", false);
    SqliteQueryBuilder.prepare_query_statement(change, &mut sql);
    let (sql, values) = sql.into_parts();
    Statement::from_sql_and_values(DbBackend::Sqlite, sql, values)
}

fn write(mut writer: Writer, jobs: &[Job]) -> rusqlite::Result<Vec<u64>> {
    writer.begin()?;
    let db = writer.in_transaction()?;
    let outcomes = jobs.iter().map(|Job { main, others, .. }| {
        let changed = statement::write(db, main)?;
        others.iter().try_for_each(|other| statement::write(db, other).map(drop))?;
        Ok(changed)
    });
    let outcomes = outcomes.collect::<rusqlite::Result<_>>()?;
    writer.commit().map(|()| outcomes)
}
