//! JSON Schemas in the plain subset that every client and model accepts: inline, with one type for
//! each property and no combinators.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::{Map, Value};

pub type Schema = Map<String, Value>;

pub fn input_schema<T: JsonSchema>() -> Schema {
    let mut schema = generate::<T>(SchemaSettings::draft2020_12().for_deserialize());
    schema.entry("properties").or_insert_with(|| Map::new().into());
    schema
}

pub fn output_schema<T: JsonSchema>() -> Schema {
    generate::<T>(SchemaSettings::draft2020_12().for_serialize())
}

fn generate<T: JsonSchema>(settings: SchemaSettings) -> Schema {
    let settings = settings.with_transform(RecursiveTransform(simplify)).with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings
        .into_generator()
        .into_root_schema_for::<T>()
        .as_object()
        .cloned()
        .unwrap_or_default();
    schema.shift_remove("title");
    schema.shift_remove("description");
    schema
}

/// Outputs leave out what is absent and inputs take null for absent, so no schema needs to allow null.
fn simplify(schema: &mut schemars::Schema) {
    let Some(schema) = schema.as_object_mut() else { return };
    if let Some(Value::Array(types)) = schema.get("type")
        && let Some(only) = types.iter().find(|name| *name != "null").cloned()
    {
        schema.insert("type".into(), only);
    }
    if let Some(Value::Array(choices)) = schema.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    // Validators complain of formats that they do not know, such as `uint64`.
    if schema.get("format").is_some_and(|format| format != "date-time") {
        schema.shift_remove("format");
    }
}
