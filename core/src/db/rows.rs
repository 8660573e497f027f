//! Turns the cells that either database returns into models and tuples.

use sea_orm::sea_query::ValueType;
use sea_orm::{
    ActiveModelTrait, ColumnTrait, ColumnType, DbErr, EntityTrait, Iterable, TryIntoModel, Value,
};

use super::Result;

pub type Cells = std::vec::IntoIter<Value>;

/// Every entity of `tables`.
pub trait Table: EntityTrait<ActiveModel: TryIntoModel<Self::Model>> {}

impl<E: EntityTrait<ActiveModel: TryIntoModel<E::Model>>> Table for E {}

pub fn split<T>(cells: Vec<Value>, read: impl Fn(&mut Cells) -> Result<T>) -> Result<Vec<T>> {
    let mut cells = cells.into_iter();
    std::iter::from_fn(|| (cells.len() > 0).then(|| read(&mut cells))).collect()
}

pub fn columns<E: Table>() -> impl Iterator<Item = ColumnType> {
    E::Column::iter().map(|column| column.def().get_column_type().clone())
}

pub fn model<E: Table>(cells: &mut Cells) -> Result<E::Model> {
    let mut row = <E::ActiveModel as ActiveModelTrait>::default();
    E::Column::iter().zip(cells).try_for_each(|(column, cell)| row.try_set(column, cell))?;
    row.try_into_model()
}

/// The side of a join that may have no match, which leaves its first column, the id, empty.
pub fn joined_model<E: Table>(cells: &mut Cells) -> Result<Option<E::Model>> {
    if cells.as_slice().first().is_some_and(Value::is_some) {
        return model::<E>(cells).map(Some);
    }
    cells.take(E::Column::iter().count()).for_each(drop);
    Ok(None)
}

pub trait Tuple: Sized {
    fn columns() -> Vec<ColumnType>;
    fn read(cells: &mut Cells) -> Result<Self>;
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: ValueType, $($rest: ValueType),*> Tuple for ($first, $($rest),*) {
            fn columns() -> Vec<ColumnType> {
                vec![$first::column_type(), $($rest::column_type()),*]
            }

            fn read(cells: &mut Cells) -> Result<Self> {
                Ok((next::<$first>(cells)?, $(next::<$rest>(cells)?),*))
            }
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G);

fn next<T: ValueType>(cells: &mut Cells) -> Result<T> {
    let cell = cells.next().and_then(|cell| T::try_from(cell).ok());
    cell.ok_or_else(|| DbErr::Type(format!("a cell is not of the type {}", T::type_name())))
}
