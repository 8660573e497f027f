mod accounts;
mod credentials;
mod projects;
mod records;

use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::{big_integer, big_pk_auto, blob, text};

pub struct Migration;

impl MigrationName for Migration {
    fn name(&self) -> &'static str {
        "m0001_initial"
    }
}

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let mut schema = Schema::default();
        schema
            .table("instance")
            .col(blob("key_check"))
            .col(big_integer("access_epoch"))
            .col(text("blob_folder"))
            .col(big_integer("activity_digested"));
        accounts::define(&mut schema);
        projects::define(&mut schema, manager.get_database_backend());
        credentials::define(&mut schema);
        records::define(&mut schema, manager.get_database_backend());

        for table in schema.tables {
            manager.create_table(table).await?;
        }
        for index in schema.indexes {
            manager.create_index(index).await?;
        }
        Ok(())
    }

    fn use_transaction(&self) -> Option<bool> {
        Some(true)
    }
}

#[derive(Default)]
struct Schema {
    tables: Vec<TableCreateStatement>,
    indexes: Vec<IndexCreateStatement>,
}

impl Schema {
    /// Starts a table with an `id` column.
    fn table(&mut self, name: &'static str) -> &mut TableCreateStatement {
        self.tables.push_mut(Table::create().table(name).col(big_pk_auto("id")).take())
    }

    fn index(
        &mut self,
        table: &'static str,
        columns: &[&'static str],
    ) -> &mut IndexCreateStatement {
        let mut index = Index::create();
        index.name(format!("{table}_by_{}", columns.join("_"))).table(table);
        for column in columns {
            index.col(*column);
        }
        self.indexes.push_mut(index)
    }
}

/// A reference whose row is deleted along with the row that it points to.
fn owned_by(column: &'static str, table: &'static str) -> ForeignKeyCreateStatement {
    ForeignKey::create()
        .from_col(column)
        .to(table, "id")
        .on_delete(ForeignKeyAction::Cascade)
        .take()
}
