use sea_orm_migration::schema::{
    big_integer, big_integer_null, blob, blob_null, blob_uniq, boolean, json, json_null, text,
    text_null, text_uniq,
};

use super::{Schema, owned_by};

pub fn define(schema: &mut Schema) {
    // A home has no foreign key: when its project is deleted, the id must stay and reach nothing.
    schema
        .table("clients")
        .col(text_uniq("public_id"))
        .col(text("source"))
        .col(text("name"))
        .col(json("redirect_uris"))
        .col(blob_null("secret_hash"))
        .col(big_integer_null("owner_id"))
        .col(big_integer_null("home_id"))
        .col(big_integer("registered_at"))
        .col(big_integer_null("fresh_until"))
        .col(boolean("authorized"))
        .foreign_key(&mut owned_by("owner_id", "users"));
    schema.index("clients", &["authorized", "registered_at"]);
    schema.index("clients", &["owner_id"]);

    schema
        .table("grants")
        .col(text("kind"))
        .col(big_integer("user_id"))
        .col(big_integer_null("client_id"))
        .col(big_integer_null("parent_id"))
        .col(text("name"))
        .col(text("hint"))
        .col(json("access"))
        .col(text_null("asked_scope"))
        .col(text_null("lowest_scope"))
        .col(big_integer("created_at"))
        .col(big_integer_null("expires_at"))
        .col(big_integer_null("last_used_at"))
        .col(big_integer_null("ended_at"))
        .col(text_null("ending"))
        .foreign_key(&mut owned_by("user_id", "users"))
        .foreign_key(&mut owned_by("parent_id", "grants"));
    schema.index("grants", &["user_id"]);
    schema.index("grants", &["client_id"]);
    schema.index("grants", &["parent_id"]);

    schema
        .table("bearers")
        .col(blob_uniq("hash"))
        .col(big_integer("grant_id"))
        .col(text_null("scope_cap"))
        .col(big_integer_null("generation"))
        .col(big_integer_null("expires_at"))
        .foreign_key(&mut owned_by("grant_id", "grants"));
    schema.index("bearers", &["grant_id"]);

    schema
        .table("refresh_chains")
        .col(big_integer("grant_id").unique_key().take())
        .col(blob_uniq("family"))
        .col(big_integer("generation"))
        .col(blob("current"))
        .col(blob_null("previous"))
        .col(blob("salt"))
        .col(big_integer("rotated_at"))
        .col(boolean("used"))
        .foreign_key(&mut owned_by("grant_id", "grants"));

    schema
        .table("authorizations")
        .col(text("stage"))
        .col(big_integer("client_id"))
        .col(json("request"))
        .col(big_integer_null("user_id"))
        .col(blob_null("consent_hash").unique_key().take())
        .col(blob_null("code_hash").unique_key().take())
        .col(blob_null("user_code_hash").unique_key().take())
        .col(json_null("access"))
        .col(big_integer_null("grant_id"))
        .col(big_integer("expires_at"))
        .foreign_key(&mut owned_by("client_id", "clients"))
        .foreign_key(&mut owned_by("user_id", "users"));
    schema.index("authorizations", &["client_id"]);

    schema
        .table("shares")
        .col(blob_uniq("hash"))
        .col(big_integer("object_id"))
        .col(big_integer("user_id"))
        .col(big_integer_null("grant_id"))
        .col(big_integer("expires_at"))
        .foreign_key(&mut owned_by("object_id", "objects"))
        .foreign_key(&mut owned_by("user_id", "users"))
        .foreign_key(&mut owned_by("grant_id", "grants"));
    schema.index("shares", &["object_id"]);
    schema.index("shares", &["grant_id"]);
}
