use sea_orm_migration::prelude::{Index, Table};
use sea_orm_migration::schema::{big_integer, big_integer_null, text, text_null};
use sea_orm_migration::sea_orm::DbBackend;

use super::Schema;

/// Records have no foreign keys, because they outlive what they describe.
pub fn define(schema: &mut Schema, backend: DbBackend) {
    schema
        .table("activity")
        .col(big_integer("at"))
        .col(big_integer("user_id"))
        .col(big_integer("grant_id"))
        .col(big_integer_null("project_id"))
        .col(text("tool"))
        .col(text("outcome"))
        .col(big_integer("micros"));

    let user_calls = schema
        .tables
        .push_mut(Table::create())
        .table("user_calls")
        .col(big_integer("user_id"))
        .col(big_integer("call_id"))
        .primary_key(Index::create().col("user_id").col("call_id"));
    if backend == DbBackend::Sqlite {
        user_calls.extra("WITHOUT ROWID");
    }

    schema
        .table("activity_hours")
        .col(big_integer("user_id"))
        .col(big_integer("start"))
        .col(big_integer("first_call"))
        .col(big_integer("calls"))
        .col(big_integer("errors"));
    schema.index("activity_hours", &["user_id", "start"]).unique();

    schema
        .table("security_events")
        .col(big_integer("at"))
        .col(big_integer("user_id"))
        .col(text("kind"))
        .col(text("detail"));
    schema.index("security_events", &["user_id", "id"]);

    schema
        .table("attempts")
        .col(big_integer("at"))
        .col(text("client"))
        .col(text("client_name"))
        .col(big_integer_null("user_id"))
        .col(text_null("step"))
        .col(text_null("problem"));
    schema.index("attempts", &["user_id", "client"]);
}
