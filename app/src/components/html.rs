use leptos::prelude::*;
use leptos::tachys::html::InertElement;

/// A view that has been rendered. An `AnyView` would first copy each of its static texts, to be
/// ready for changes that never come on the server.
pub type Html = InertElement;

pub trait Rendered: RenderHtml {
    fn rendered(self) -> Html {
        Html::new(self.to_html())
    }
}

impl<V: RenderHtml> Rendered for V {}
