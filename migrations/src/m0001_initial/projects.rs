use sea_orm_migration::schema::{big_integer, boolean, text, text_null, text_uniq};
use sea_orm_migration::sea_orm::DbBackend;

use super::{Schema, owned_by};

pub fn define(schema: &mut Schema, backend: DbBackend) {
    schema
        .table("projects")
        .col(text_uniq("slug"))
        .col(text("name"))
        .col(big_integer("quota_bytes"))
        .col(big_integer("used_bytes"))
        .col(big_integer("object_count"))
        .col(big_integer("created_at"));

    schema
        .table("members")
        .col(big_integer("project_id"))
        .col(big_integer("user_id"))
        .col(text("role"))
        .foreign_key(&mut owned_by("project_id", "projects"))
        .foreign_key(&mut owned_by("user_id", "users"));
    schema.index("members", &["user_id", "project_id"]).unique();
    schema.index("members", &["project_id"]);

    // Listing by prefix is a range scan, which needs the byte order that SQLite has anyway.
    let mut slug = text("slug");
    if backend == DbBackend::Postgres {
        slug.extra(r#"COLLATE "C""#);
    }
    schema
        .table("objects")
        .col(big_integer("project_id"))
        .col(slug)
        .col(text_null("title"))
        .col(text("content_type"))
        .col(boolean("is_text"))
        .col(big_integer("size"))
        .col(text("sha256"))
        .col(text_uniq("blob"))
        .col(big_integer("updated_at"))
        .foreign_key(&mut owned_by("project_id", "projects"));
    schema.index("objects", &["project_id", "slug"]).unique();

    schema.table("servers").col(text_uniq("name"));
    schema
        .table("attachments")
        .col(big_integer("server_id"))
        .col(big_integer("project_id"))
        .foreign_key(&mut owned_by("server_id", "servers"))
        .foreign_key(&mut owned_by("project_id", "projects"));
    schema.index("attachments", &["project_id", "server_id"]).unique();
}
