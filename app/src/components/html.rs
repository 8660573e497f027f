use leptos::prelude::*;
use leptos::tachys::html::InertElement;
use leptos::tachys::view::Position;

/// A view that has been rendered. An `AnyView` would first copy each of its static texts, to be
/// ready for changes that never come on the server.
pub type Html = InertElement;

pub trait Rendered: RenderHtml {
    fn rendered(self) -> Html {
        // Leptos's own estimate falls a little short, which would cost a copy of the whole text.
        let mut html = String::with_capacity(self.html_len() * 9 / 8 + 128);
        self.to_html_with_buf(&mut html, &mut Position::FirstChild, true, false, Vec::new());
        Html::new(html)
    }
}

impl<V: RenderHtml> Rendered for V {}
