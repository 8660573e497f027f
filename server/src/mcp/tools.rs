//! Operations as MCP tools.

use std::sync::LazyLock;

use portcullis_core::operations::{self, Arguments, Effect, OPERATIONS, Operation};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::answer::{Answer, Failure};
use super::envelope::Params;
use super::methods::Context;

/// Each tool's entry in `tools/list`, written once.
static DEFINITIONS: LazyLock<Vec<String>> = LazyLock::new(|| {
    OPERATIONS.iter().map(|operation| definition(operation).to_string()).collect()
});

fn definition(operation: &Operation) -> Value {
    let Operation { name, title, description, effect, function, .. } = operation;
    json!({
        "name": name,
        "title": title,
        "description": description,
        "inputSchema": function.input,
        "outputSchema": function.output,
        "annotations": {
            "title": title,
            "readOnlyHint": *effect == Effect::Reads,
            "destructiveHint": *effect == Effect::Destroys,
            "idempotentHint": matches!(effect, Effect::Reads | Effect::Destroys),
            "openWorldHint": *effect == Effect::Publishes,
        },
    })
}

pub(super) fn list(context: &Context) -> Answer {
    let callable =
        OPERATIONS.iter().zip(&*DEFINITIONS).filter(|(operation, _)| context.may_use(operation));
    let definitions: Vec<_> = callable.map(|(_, definition)| definition.as_str()).collect();
    Answer::new(format!(r#""tools":[{}]"#, definitions.join(",")))
}

pub(super) async fn call(context: &Context<'_>, params: &Params<'_>) -> Result<Answer, Failure> {
    let name = params
        .name()
        .ok_or_else(|| Failure::invalid_params("The params need the name of a tool."))?;
    let operation = operations::find(name).filter(|_| context.core.settings.builtin_tools);
    let operation = operation.ok_or_else(|| {
        Failure::invalid_params(format!(
            "There is no tool \"{name:.100}\". Ask tools/list for the current ones."
        ))
    })?;

    match operation
        .call(&context.call(), Arguments::json(params.arguments.map(RawValue::get)))
        .await
    {
        // Some clients show only the text and some only the structure, so each is complete.
        Ok(json) => {
            Ok(Answer::new(format!(r#"{},"structuredContent":{json}"#, text_content(&json))))
        }
        Err(error) => context.at_http_level(&error).map_or_else(
            || Ok(Answer::new(format!(r#"{},"isError":true"#, text_content(&error.to_string())))),
            Err,
        ),
    }
}

fn text_content(text: &str) -> String {
    format!(r#""content":[{{"type":"text","text":{}}}]"#, Value::from(text))
}

impl Context<'_> {
    pub(super) fn may_use(&self, operation: &Operation) -> bool {
        self.core.settings.builtin_tools && self.caller.may_use(operation.name, operation.scope)
    }
}
