//! The store on a PostgreSQL server.
//!
//! A URL and the `PG*` variables mean what they mean to libpq, the library behind `psql`. The Rust
//! client knows only part of that, so `url` and `options` read the settings, `connect` and `tls` act
//! on them, and `client` runs the statements. What tapsel cannot do as asked, it refuses.

mod client;
mod connect;
mod errors;
mod options;
mod password_file;
mod tls;
mod url;
mod verifier;

pub use client::Postgres;
