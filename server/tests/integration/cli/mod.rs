mod admin;
mod doctor;
mod login;
mod serve;
mod stdio;
