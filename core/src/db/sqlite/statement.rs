//! One statement on one connection.

use rusqlite::types::{FromSql, ToSqlOutput, ValueRef};
use rusqlite::{CachedStatement, Connection, Error, Result, Row};
use sea_orm::{ColumnType, Statement, Value};

pub fn read(db: &Connection, query: &Statement, columns: &[ColumnType]) -> Result<Vec<Value>> {
    let mut prepared = prepare(db, query)?;
    let (mut rows, mut cells) = (prepared.raw_query(), Vec::new());
    while let Some(row) = rows.next()? {
        for (index, column) in columns.iter().enumerate() {
            cells.push(match column {
                ColumnType::BigInteger => cell::<i64>(row, index)?,
                ColumnType::Boolean => cell::<bool>(row, index)?,
                ColumnType::VarBinary(_) => cell::<Vec<u8>>(row, index)?,
                ColumnType::Json => json_cell(row, index)?,
                _ => cell::<String>(row, index)?,
            });
        }
    }
    Ok(cells)
}

pub fn write(db: &Connection, statement: &Statement) -> Result<u64> {
    Ok(prepare(db, statement)?.raw_execute()? as u64)
}

/// Values are bound in the order in which their placeholders first appear, whatever their numbers.
fn prepare<'db>(db: &'db Connection, statement: &Statement) -> Result<CachedStatement<'db>> {
    let mut prepared = db.prepare_cached(&statement.sql)?;
    for (number, value) in (1..).zip(statement.values.iter().flat_map(|values| &values.0)) {
        prepared.raw_bind_parameter::<usize, _>(number, parameter(value)?)?;
    }
    Ok(prepared)
}

fn parameter(value: &Value) -> Result<ToSqlOutput<'_>> {
    Ok(match value {
        Value::BigInt(Some(number)) => (*number).into(),
        Value::Int(Some(number)) => (*number).into(),
        Value::BigUnsigned(Some(number)) => i64::try_from(*number).unwrap_or(i64::MAX).into(),
        Value::Bool(Some(flag)) => (*flag).into(),
        Value::String(Some(text)) => text.as_str().into(),
        Value::Bytes(Some(bytes)) => bytes.as_slice().into(),
        Value::Json(Some(json)) => json.to_string().into(),
        null if !null.is_some() => ToSqlOutput::Borrowed(ValueRef::Null),
        _ => return Err(Error::ToSqlConversionFailure("no column has this type".into())),
    })
}

fn cell<T: FromSql>(row: &Row, index: usize) -> Result<Value>
where
    Option<T>: Into<Value>,
{
    row.get::<_, Option<T>>(index).map(Into::into)
}

fn json_cell(row: &Row, index: usize) -> Result<Value> {
    let cell = row.get_ref(index)?;
    let json = cell.as_bytes_or_null()?.map(serde_json::from_slice::<serde_json::Value>);
    let unreadable =
        |cause| Error::FromSqlConversionFailure(index, cell.data_type(), Box::new(cause));
    Ok(json.transpose().map_err(unreadable)?.into())
}
