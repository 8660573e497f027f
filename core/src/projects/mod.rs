//! Projects, which own everything that is stored.

mod create;
pub mod members;
pub mod quota;
pub mod tools;

pub(crate) use create::create_default;
