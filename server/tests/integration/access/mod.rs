mod anonymous;
mod keys;
mod matrix;
mod never_wider;
mod outage;
mod projects;
mod revocation;
mod secrets;
