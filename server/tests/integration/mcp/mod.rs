mod arguments;
mod legacy;
mod modern;
mod resources;
mod rmcp_client;
mod tools;
mod transport;
