//! The adapters around core: `/mcp`, OAuth, REST and the command line.

pub mod cli;
pub mod http;
mod json;
mod mcp;
mod metrics;
mod oauth;
mod outgoing;
mod remote;
mod rest;
pub mod upstream;
