//! The forms in which `replay` and `insights` give their reports.
//!
//! One of a table, JSON and CSV goes to standard output, and a page of HTML may go to a file too.

use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::context::Context;
use super::terminal::{self, Failure, Output};
use crate::error::Error;
use crate::report::page::Page;
use crate::report::{printable, write_versioned};

#[derive(clap::Args)]
pub struct Reporting {
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
    /// Show every table, and not only the answer
    #[arg(long)]
    details: bool,
    /// Also write one self-contained page with charts
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    #[value(alias = "text")]
    Table,
    Json,
    Csv,
}

impl Reporting {
    /// Fails if the page has nowhere to go. It is called before the work, which may take a while.
    pub fn check(&self, context: &Context) -> Result<(), Failure> {
        let Some(path) = &self.html else {
            return Ok(());
        };
        let path = context.path(path);
        let directory = match path.parent() {
            // The parent of a bare file name is empty.
            Some(parent) if parent != "" => parent,
            _ => Path::new("."),
        };
        if path.is_dir() || !directory.is_dir() {
            let error = Error::request(format!("cannot write {}", path.display()))
                .hint("give --html the name of a file, in a directory that exists");
            return Err(error.into());
        }
        Ok(())
    }

    /// Writes one report. `figures` is its JSON, `page` its table and its HTML, and `csv` writes its CSV.
    pub fn write(
        &self,
        context: &Context,
        figures: &impl Serialize,
        page: &Page,
        csv: impl FnOnce(&mut Output) -> io::Result<()>,
    ) -> Result<(), Failure> {
        terminal::warn(&page.warnings);
        match self.format {
            Format::Table if self.details => {
                terminal::print(|out| page.text_with_details(out), true)
            }
            Format::Table => terminal::print(|out| page.text(out), true),
            Format::Json => terminal::print(|out| write_versioned(out, figures), false),
            Format::Csv => terminal::print(csv, false),
        }?;
        if let Some(path) = &self.html {
            context.write(path, |out| page.html(out))?;
            let path = context.path(path);
            context.say(&format!("wrote {}", printable(&path.to_string_lossy())));
        }
        Ok(())
    }
}
