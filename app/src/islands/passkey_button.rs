use leptos::html::Input;
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::prelude::*;
use web_sys::js_sys::{JSON, Object, Reflect};

use super::fetch::fetch_text;

pub const SIGN_IN_OPTIONS_PATH: &str = "/sign-in/passkey/options";
pub const NEW_PASSKEY_OPTIONS_PATH: &str = "/settings/account/passkeys/options";

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_namespace = PublicKeyCredential, js_name = parseCreationOptionsFromJSON)]
    fn creation_options(json: &JsValue) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_namespace = PublicKeyCredential, js_name = parseRequestOptionsFromJSON)]
    fn request_options(json: &JsValue) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_namespace = ["navigator", "credentials"], js_name = create)]
    async fn create_credential(options: &Object) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_namespace = ["navigator", "credentials"], js_name = get)]
    async fn get_credential(options: &Object) -> Result<JsValue, JsValue>;
}

/// Makes or uses a passkey, and submits the form around it with the result as `credential`.
#[island]
pub fn PasskeyButton(is_new: bool) -> impl IntoView {
    let (is_supported, set_supported) = signal(false);
    let (problem, set_problem) = signal(String::new());
    let result = NodeRef::<Input>::new();
    Effect::new(move || {
        let parser = Reflect::get(&window(), &"PublicKeyCredential".into())
            .and_then(|class| Reflect::get(&class, &"parseRequestOptionsFromJSON".into()));
        set_supported.set(parser.is_ok_and(|parser| parser.is_function()));
    });
    let press = move |click: leptos::ev::MouseEvent| {
        click.prevent_default();
        spawn_local(async move {
            match (ceremony(is_new).await, result.get_untracked()) {
                (Ok(credential), Some(input)) => {
                    input.set_value(&credential);
                    let _ = input.form().map(|form| form.submit());
                }
                (outcome, _) => set_problem.set(outcome.err().unwrap_or_default()),
            }
        });
    };
    view! {
        <div class="passkey" hidden=move || !is_supported.get()>
            <input type="hidden" name="credential" node_ref=result />
            <button class="button" on:click=press>{if is_new { "Add a passkey" } else { "Use a passkey" }}</button>
            <p class="text-bad" role="alert" hidden=move || problem.read().is_empty()>{move || problem.get()}</p>
        </div>
    }
}

async fn ceremony(is_new: bool) -> Result<String, String> {
    let json =
        fetch_text("POST", if is_new { NEW_PASSKEY_OPTIONS_PATH } else { SIGN_IN_OPTIONS_PATH })
            .await?;
    let ask_browser = async {
        let (json, options) = (JSON::parse(&json)?, Object::new());
        Reflect::set(
            &options,
            &"publicKey".into(),
            &if is_new { creation_options(&json) } else { request_options(&json) }?,
        )?;
        JSON::stringify(&if is_new {
            create_credential(&options).await
        } else {
            get_credential(&options).await
        }?)
    };
    ask_browser.await.map(String::from).map_err(|error| {
        match Reflect::get(&error, &"name".into()).ok().and_then(|name| name.as_string()).as_deref()
        {
            Some("InvalidStateError") => "This device has a passkey for your account already.",
            _ => "No passkey was used. It was cancelled, or this device has none for this site.",
        }
        .into()
    })
}
