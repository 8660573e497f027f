//! The wasm entry point.

#![cfg(target_arch = "wasm32")]

// Linking the crate is what exports its islands.
use portcullis_app as _;

#[wasm_bindgen::prelude::wasm_bindgen]
pub fn hydrate() {
    leptos::mount::hydrate_islands();
}
