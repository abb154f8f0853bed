//! The forms in which `replay` and `insights` give their reports.

use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::context::Context;
use super::terminal::{self, Failure, Output};
use crate::error::Error;
use crate::report::page::Page;
use crate::report::write_versioned;

#[derive(clap::Args)]
pub struct Reporting {
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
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
    /// For before the work, which may take a while.
    pub fn check(&self, context: &Context) -> Result<(), Failure> {
        let Some(path) = self.html.as_ref().map(|path| context.path(path)) else {
            return Ok(());
        };
        let folder = path
            .parent()
            .filter(|folder| *folder != Path::new(""))
            .unwrap_or(Path::new("."));
        if path.is_dir() || !folder.is_dir() {
            let problem = Error::request(format!("cannot write {}", path.display()));
            return Err(problem
                .hint("give --html the name of a file, in a folder that exists")
                .into());
        }
        Ok(())
    }

    pub fn write(
        &self,
        context: &Context,
        figures: &impl Serialize,
        page: &Page,
        csv: impl FnOnce(&mut Output) -> io::Result<()>,
    ) -> Result<(), Failure> {
        terminal::warn(&page.warnings);
        match self.format {
            Format::Table => terminal::print(|out| page.text(out), true),
            Format::Json => terminal::print(|out| write_versioned(out, figures), false),
            Format::Csv => terminal::print(csv, false),
        }?;
        if let Some(path) = &self.html {
            context.write(path, |out| page.html(out))?;
            context.say(&format!(
                "wrote {}",
                crate::report::printable(&context.path(path).to_string_lossy())
            ));
        }
        Ok(())
    }
}
