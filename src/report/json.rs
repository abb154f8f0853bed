//! Writes JSON documents.
//!
//! Each document has a `version`, which is raised only when a field changes its meaning or goes.

use std::io::{Result, Write};

use serde::Serialize;

/// A document with `version` before its own fields.
#[derive(Serialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    fields: T,
}

/// Writes a document that holds its own version, indented and with a final newline.
pub fn write_json(out: &mut impl Write, document: &impl Serialize) -> Result<()> {
    serde_json::to_writer_pretty(&mut *out, document)?;
    writeln!(out)?;
    out.flush()
}

/// Writes the fields of a struct or map as a document of version 1.
pub fn write_versioned(out: &mut impl Write, fields: &impl Serialize) -> Result<()> {
    write_json(out, &Versioned { version: 1, fields })
}
