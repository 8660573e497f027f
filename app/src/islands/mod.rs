//! The only components that run in the browser. Each shows its control once it can work.

mod copy_button;

pub use copy_button::CopyButton;
