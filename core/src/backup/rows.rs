//! Copies a whole SQLite database into another database, of either kind.

use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{
    ActiveModelTrait, ConnectionTrait, DbBackend, DbErr, EntityTrait, IntoActiveModel, Iterable,
    ModelTrait, PrimaryKeyToColumn, QueryFilter, QueryOrder, QuerySelect, Statement,
};

use crate::db::Txn;
use crate::tables::{
    activity, activity_hour, attachment, attempt, authorization, bearer, client, grant, identity,
    instance, invitation, member, object, passkey, project, refresh_chain, security_event, server,
    session, share, sign_in_failure, user,
};

const ROWS_PER_STATEMENT: u64 = 500;

/// Replaces whatever `to` holds.
pub async fn copy_all(from: &impl ConnectionTrait, to: &Txn) -> Result<(), DbErr> {
    macro_rules! copy {
        ($($table:ident),*) => {$(Box::pin(copy_table::<$table::Entity>(from, to)).await?;)*};
    }
    // Each table comes after those that it refers to.
    copy!(
        instance,
        user,
        session,
        sign_in_failure,
        identity,
        passkey,
        invitation,
        project,
        member,
        object,
        server,
        attachment
    );
    copy!(
        client,
        grant,
        bearer,
        refresh_chain,
        authorization,
        share,
        activity,
        activity_hour,
        security_event,
        attempt
    );
    copy_counters(from, to).await
}

async fn copy_table<E>(from: &impl ConnectionTrait, to: &Txn) -> Result<(), DbErr>
where
    E: EntityTrait<
            Model: IntoActiveModel<E::ActiveModel>,
            ActiveModel: ActiveModelTrait<Entity = E> + Send,
        >,
{
    let id = E::PrimaryKey::iter()
        .next()
        .ok_or(DbErr::Custom("a table has no id".into()))?
        .into_column();
    E::delete_many().exec(to).await?;
    let mut last = sea_orm::Value::from(0_i64);
    loop {
        let rows = E::find()
            .filter(Expr::col(id).gt(last))
            .order_by_asc(id)
            .limit(ROWS_PER_STATEMENT)
            .all(from)
            .await?;
        let Some(end) = rows.last() else { return Ok(()) };
        last = end.get(id);
        E::insert_many(rows.into_iter().map(IntoActiveModel::into_active_model))
            .exec_without_returning(to)
            .await?;
    }
}

/// Without these, a new project could get the id of a deleted one that some key still names as its home.
async fn copy_counters(from: &impl ConnectionTrait, to: &Txn) -> Result<(), DbErr> {
    let backend = to.get_database_backend();
    let statements: &[&str] = match backend {
        DbBackend::Postgres => &["SELECT setval(pg_get_serial_sequence($1, 'id'), $2)"],
        _ => &[
            "DELETE FROM sqlite_sequence WHERE name = $1 AND $2 > 0",
            "INSERT INTO sqlite_sequence (name, seq) VALUES ($1, $2)",
        ],
    };
    for row in from
        .query_all_raw(Statement::from_string(
            DbBackend::Sqlite,
            "SELECT name, seq FROM sqlite_sequence WHERE seq > 0",
        ))
        .await?
    {
        let (table, counter): (String, i64) = (row.try_get_by_index(0)?, row.try_get_by_index(1)?);
        for sql in statements {
            to.execute_raw(Statement::from_sql_and_values(
                backend,
                *sql,
                [table.clone().into(), counter.into()],
            ))
            .await?;
        }
    }
    Ok(())
}
