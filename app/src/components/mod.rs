//! The small set of components that every page is built from. Their looks are in `style/`.

mod access_form;
mod chart;
mod content;
mod controls;
mod html;
mod icon;
mod layout;
mod records;

pub use access_form::{AccessChoices, AccessFields, AccessSummary, read_access};
pub use chart::Chart;
pub use content::{
    Code, Empty, Header, MorePages, Notice, Section, ShownOnce, Table, Time, Tone, count, size,
};
pub use controls::{Confirm, Field, FormError, Hidden, NewPassword, Select, pairs};
pub use html::{Html, Rendered};
pub use icon::{Glyph, Icon, Mark};
pub use layout::{Dashboard, Standalone};
pub use records::CallTable;
