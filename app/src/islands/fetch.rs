use leptos::prelude::window;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{RequestInit, RequestRedirect, Response};

/// The text of a successful answer, or else what to tell the person.
pub async fn fetch_text(method: &str, path: &str) -> Result<String, String> {
    let exchange = async {
        let request = RequestInit::new();
        request.set_method(method);
        // A redirect leads to the sign-in page, which is no answer.
        request.set_redirect(RequestRedirect::Manual);
        let response: Response = JsFuture::from(window().fetch_with_str_and_init(path, &request))
            .await?
            .unchecked_into();
        Ok::<_, JsValue>((
            response.ok(),
            JsFuture::from(response.text()?).await?.as_string().unwrap_or_default(),
        ))
    };
    match exchange.await {
        Ok((true, text)) => Ok(text),
        Ok((false, text)) if !text.is_empty() && !text.starts_with('<') => Err(text),
        _ => Err("The server did not answer as expected. Reload the page and try again.".into()),
    }
}
