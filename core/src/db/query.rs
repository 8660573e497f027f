//! Runs what SeaORM has built.

use sea_orm::sea_query::{Expr, Query, SelectStatement};
use sea_orm::{
    ActiveModelTrait, ColumnTrait, ColumnType, Condition, DbBackend, DbErr, DeleteMany,
    EntityTrait, Insert, Iterable, QueryFilter, QueryOrder, QuerySelect, QueryTrait, Select,
    SelectTwo, Statement, Value,
};

use super::rows::{self, Cells, Table, Tuple};
use super::{Connection, Result, Txn};

const MAX_ROWS_PER_INSERT: usize = 128;

pub trait Fetch: QueryTrait<QueryStatement = SelectStatement> + Sized {
    type Row;

    fn row_columns() -> Vec<ColumnType>;

    fn read_row(cells: &mut Cells) -> Result<Self::Row>;

    async fn rows(self, db: &impl Connection) -> Result<Vec<Self::Row>> {
        rows::split(db.read(db.build(&self), Self::row_columns()).await?, Self::read_row)
    }

    async fn row(mut self, db: &impl Connection) -> Result<Option<Self::Row>> {
        self.query().limit(1);
        Ok(self.rows(db).await?.pop())
    }

    /// For a query that names its own columns.
    async fn tuples<T: Tuple>(self, db: &impl Connection) -> Result<Vec<T>> {
        rows::split(db.read(db.build(&self), T::columns()).await?, T::read)
    }

    async fn row_count(mut self, db: &impl Connection) -> Result<u64> {
        self.query().clear_selects().expr(Expr::cust("count(*)"));
        Ok(self.tuples::<(i64,)>(db).await?.pop().map_or(0, |(count,)| count.unsigned_abs()))
    }
}

impl<E: Table> Fetch for Select<E> {
    type Row = E::Model;

    fn row_columns() -> Vec<ColumnType> {
        rows::columns::<E>().collect()
    }

    fn read_row(cells: &mut Cells) -> Result<Self::Row> {
        rows::model::<E>(cells)
    }
}

impl<E: Table, F: Table> Fetch for SelectTwo<E, F> {
    type Row = (E::Model, Option<F::Model>);

    fn row_columns() -> Vec<ColumnType> {
        rows::columns::<E>().chain(rows::columns::<F>()).collect()
    }

    fn read_row(cells: &mut Cells) -> Result<Self::Row> {
        Ok((rows::model::<E>(cells)?, rows::joined_model::<F>(cells)?))
    }
}

pub trait Run: QueryTrait + Sized {
    /// Returns how many rows were changed.
    async fn run(self, db: &impl Connection) -> Result<u64> {
        db.write(db.build(&self)).await
    }

    /// Returns the row as it was stored.
    async fn run_returning<E: Table>(mut self, txn: &Txn) -> Result<E::Model>
    where
        Self: QueryTrait<QueryStatement = sea_orm::sea_query::InsertStatement>,
    {
        self.query().returning(Query::returning().columns(E::Column::iter()));
        let cells = txn.read(txn.build(&self), rows::columns::<E>().collect()).await?;
        rows::split(cells, rows::model::<E>)?.pop().ok_or(DbErr::RecordNotInserted)
    }
}

impl<Q: QueryTrait> Run for Q {}

pub trait Save: ActiveModelTrait<Entity: Table> {
    /// Returns the row with its new id.
    async fn add(self, txn: &Txn) -> Result<<Self::Entity as EntityTrait>::Model> {
        Insert::one(self).run_returning::<Self::Entity>(txn).await
    }

    /// Writes the fields that are set to the row with this id, and fails if it is gone.
    async fn amend(self, txn: &Txn) -> Result<()> {
        let changed = Self::Entity::update(self).validate()?.run(txn).await?;
        if changed == 0 { Err(DbErr::RecordNotUpdated) } else { Ok(()) }
    }
}

impl<A: ActiveModelTrait<Entity: Table>> Save for A {}

/// For a query that both databases spell alike.
pub async fn tuples<T: Tuple>(db: &impl Connection, sql: &str) -> Result<Vec<T>> {
    rows::split(db.read(Statement::from_string(db.backend(), sql), T::columns()).await?, T::read)
}

/// Deletes the matching rows, but for the `count` with the highest ids.
pub fn all_but_newest<E: EntityTrait>(
    rows: impl Into<Condition>,
    id: E::Column,
    count: u64,
) -> DeleteMany<E> {
    let newest_first = E::find().filter(rows.into()).order_by_desc(id).select_only().column(id);
    let surplus = newest_first.offset(count).limit(i64::MAX.unsigned_abs()).into_query();
    E::delete_many().filter(id.in_subquery(surplus))
}

/// Inserts many rows, in statements of so few sizes that all of them stay prepared.
pub fn insertions<E: EntityTrait>(
    backend: DbBackend,
    columns: Vec<E::Column>,
    mut rows: impl ExactSizeIterator<Item: IntoIterator<Item = Value>>,
) -> impl Iterator<Item = Statement> {
    std::iter::from_fn(move || {
        let size = 1 << rows.len().min(MAX_ROWS_PER_INSERT).checked_ilog2()?;
        let mut insert = Query::insert();
        insert.into_table(E::default()).columns(columns.iter().copied());
        for row in rows.by_ref().take(size) {
            insert.values_panic(row.into_iter().map(Expr::from));
        }
        Some(backend.build(&insert))
    })
}
