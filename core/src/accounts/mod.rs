//! People: their accounts, passwords and browser sessions.

mod password;
pub mod sessions;
mod sign_in;
mod throttle;
mod users;

pub use password::MIN_LENGTH as MIN_PASSWORD_LENGTH;
pub use sign_in::{SignIn, SignedIn, sign_in};
pub(crate) use throttle::WINDOW as THROTTLE_WINDOW;
pub(crate) use users::find_row_by_email;
pub use users::{NewUser, User, add_user, check_setup_token, find_by_email, set_up, setup_link};
