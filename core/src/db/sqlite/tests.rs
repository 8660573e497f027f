use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::future::join_all;
use sea_orm::sea_query::{Expr, ExprTrait, Query};
use sea_orm::{DbBackend, Statement};
use tempfile::TempDir;

use crate::db::{Change, Connection, Db, tuples};

async fn open() -> (Db, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let db = Db::open(&format!("sqlite://{}/test.db", folder.path().display())).await.unwrap();
    (db, folder)
}

fn sql(text: &str) -> Statement {
    Statement::from_string(DbBackend::Sqlite, text)
}

fn add(name: &str) -> Statement {
    sql(&format!("INSERT INTO servers (name) VALUES ('{name}')"))
}

async fn names(db: &Db) -> Vec<String> {
    let rows = tuples(db, "SELECT name FROM servers ORDER BY name").await.unwrap();
    rows.into_iter().map(|(name,)| name).collect()
}

#[tokio::test]
async fn a_long_read_lets_its_thread_do_other_work() {
    let (db, _folder) = open().await;
    let has_other_work_run = AtomicBool::new(false);
    let long = async {
        let count = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000000) SELECT count(*) FROM n";
        assert_eq!(tuples::<(i64,)>(&db, count).await.unwrap(), [(1_000_000,)]);
        assert!(has_other_work_run.load(Ordering::Relaxed));
    };
    futures_util::join!(long, async { has_other_work_run.store(true, Ordering::Relaxed) });
}

#[tokio::test]
async fn a_dropped_transaction_leaves_nothing_and_frees_the_writer() {
    let (db, _folder) = open().await;
    db.begin().await.unwrap().write(add("dropped")).await.unwrap();
    db.write(add("kept")).await.unwrap();
    assert_eq!(names(&db).await, ["kept"]);
}

#[tokio::test]
async fn nothing_commits_after_sqlite_has_ended_a_transaction() {
    let (db, _folder) = open().await;
    let txn = db.begin().await.unwrap();
    txn.write(add("a")).await.unwrap();
    txn.write(sql("INSERT OR ROLLBACK INTO servers (name) VALUES ('a')")).await.unwrap_err();
    txn.write(add("b")).await.unwrap_err();
    txn.commit().await.unwrap_err();
    assert_eq!(names(&db).await, [""; 0]);
}

fn addition(name: &str) -> Change {
    Query::insert()
        .into_table("servers")
        .columns(["name"])
        .values_panic([name.into()])
        .take()
        .into()
}

#[tokio::test]
async fn of_rivals_in_one_group_only_the_first_wins() {
    let (db, _folder) = open().await;
    db.write(add("free")).await.unwrap();
    let mut claim = Query::update();
    claim.table("servers").value("name", "taken").and_where(Expr::col("name").eq("free"));
    let rivals =
        ["a", "b", "c"].map(|name| db.commit_together(claim.clone().into(), vec![addition(name)]));
    assert_eq!(join_all(rivals).await, [Ok(1), Ok(0), Ok(0)]);
    assert_eq!(names(&db).await, ["a", "b", "c", "taken"]);
}

#[tokio::test]
async fn a_group_that_fails_acknowledges_nothing() {
    let (db, _folder) = open().await;
    let group = [("a", "b"), ("c", "c")];
    let jobs = group.map(|(main, other)| db.commit_together(addition(main), vec![addition(other)]));
    assert!(join_all(jobs).await.iter().all(Result::is_err));
    assert_eq!(names(&db).await, [""; 0]);
}
