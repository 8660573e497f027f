use sea_orm_migration::schema::{
    big_integer, big_integer_null, blob, blob_uniq, boolean, json, text, text_null, text_uniq,
};

use super::{Schema, owned_by};

pub fn define(schema: &mut Schema) {
    schema
        .table("users")
        .col(text_uniq("email"))
        .col(text("name"))
        .col(text_null("password_hash"))
        .col(boolean("is_admin"))
        .col(big_integer("default_project_id"))
        .col(big_integer("created_at"))
        .col(big_integer_null("suspended_at"));

    schema
        .table("sessions")
        .col(blob_uniq("hash"))
        .col(big_integer_null("user_id"))
        .col(json("data"))
        .col(big_integer("created_at"))
        .col(big_integer("expires_at"))
        .foreign_key(&mut owned_by("user_id", "users"));
    schema.index("sessions", &["user_id"]);

    schema
        .table("sign_in_failures")
        .col(blob("account"))
        .col(text("source"))
        .col(big_integer("at"));
    schema.index("sign_in_failures", &["account"]);
    schema.index("sign_in_failures", &["source"]);

    schema
        .table("identities")
        .col(big_integer("user_id"))
        .col(text("issuer"))
        .col(text("subject"))
        .col(big_integer("created_at"))
        .foreign_key(&mut owned_by("user_id", "users"));
    schema.index("identities", &["issuer", "subject"]).unique();

    schema
        .table("passkeys")
        .col(big_integer("user_id"))
        .col(blob_uniq("credential_id"))
        .col(text("name"))
        .col(text("site"))
        .col(json("credential"))
        .col(big_integer("created_at"))
        .col(big_integer_null("last_used_at"))
        .foreign_key(&mut owned_by("user_id", "users"));

    // With a user, the link resets that user's password; without, it makes a new account.
    schema
        .table("invitations")
        .col(blob_uniq("hash"))
        .col(text("email"))
        .col(boolean("is_admin"))
        .col(big_integer_null("user_id"))
        .col(big_integer("issuer_id"))
        .col(big_integer("expires_at"))
        .foreign_key(&mut owned_by("user_id", "users"));
}
