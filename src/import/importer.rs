//! Reads each file with the reader of its format, and gives the results to the store's recorder.
//!
//! Results stream through one at a time, so a file of any size fits in memory.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use jiff::Timestamp;

use super::format::Format;
use super::options::ImportOptions;
use super::origin::{Origin, OriginFinder};
use crate::error::{Error, Result};
use crate::events::Translator;
use crate::git::Repository;
use crate::graph::Graph;
use crate::label::Label;
use crate::project::Project;
use crate::results::bep::{Encoding, Invocation, Reader};
use crate::results::input::{self, cannot_read};
use crate::results::{Outcome, Run, csv, junit};
use crate::store::{Recorder, Source};

/// Bounds the memory that the expanded ids of a CSV file take.
const MAX_CACHED_IDS: usize = 100_000;

/// What the user should be told about an import, beside how many results it added.
#[derive(Default)]
pub struct ImportNotes {
    /// How many results named no commit, and were taken to be of what is checked out.
    pub assumed: u64,
    /// How many results named no commit, and are older than the checkout. They are stored as dirty.
    pub too_old: u64,
    /// One for each damaged file among Bazel's test logs.
    pub warnings: Vec<String>,
}

/// Imports the files of one command.
pub struct Importer<'i> {
    options: &'i ImportOptions,
    project: Option<&'i Project>,
    origins: OriginFinder<'i>,
    /// Absent outside a workspace.
    translator: Option<Translator<'i>>,
    /// The work tree's graph, which is loaded only if build events leave open whether a target is a test.
    graph: OnceCell<Option<Graph>>,
    /// Called for each result, to show progress.
    on_result: &'i dyn Fn(),
    pub notes: ImportNotes,
}

impl<'i> Importer<'i> {
    pub fn new(
        options: &'i ImportOptions,
        repository: Option<&'i Repository>,
        project: Option<&'i Project>,
        on_result: &'i dyn Fn(),
    ) -> Self {
        Self {
            options,
            project,
            origins: OriginFinder::new(options, repository, project),
            translator: project.map(Translator::new),
            graph: OnceCell::new(),
            on_result,
            notes: ImportNotes::default(),
        }
    }

    /// Reads the files in order, and stops at the first that is malformed.
    pub fn read(&mut self, paths: &[PathBuf], recorder: &mut Recorder) -> Result<()> {
        let _span = tracing::info_span!("import", files = paths.len()).entered();
        for path in paths {
            let format = match self.options.format {
                Some(format) => format,
                None => Format::detect(path)?,
            };
            match format {
                Format::Csv => self.read_csv(path, recorder)?,
                Format::Junit => self.read_junit(path, recorder)?,
                Format::Events(encoding) => self.read_events(path, encoding, recorder)?,
            }
        }
        Ok(())
    }

    fn read_csv(&self, path: &Path, recorder: &mut Recorder) -> Result<()> {
        let options = self.options;
        if options.commit.is_some()
            || options.branch.is_some()
            || options.is_dirty
            || options.target.is_some()
        {
            let message = format!(
                "{} is CSV, whose rows say where they are from",
                path.display()
            );
            let hint = "leave out --commit, --branch, --dirty and --target, and use the columns of those names";
            return Err(Error::usage(message).hint(hint));
        }
        let mut whole_ids: HashMap<String, Option<String>> = HashMap::default();
        csv::read_result_rows(path, &options.csv, &mut |run, outcome, row| {
            if !whole_ids.contains_key(&run.commit) {
                if whole_ids.len() >= MAX_CACHED_IDS {
                    whole_ids.clear();
                }
                whole_ids.insert(
                    run.commit.clone(),
                    self.origins.expand_commit_id(&run.commit),
                );
            }
            let run = match &whole_ids[&run.commit] {
                Some(id) => &Run {
                    commit: id.clone(),
                    ..run.clone()
                },
                None => run,
            };
            let run = match &options.lane {
                Some(lane) => &run.in_lane(Some(lane)),
                None => run,
            };
            let outcome = self.prepare(run, outcome)?;
            recorder.add_row(run, &outcome, row)
        })
    }

    fn read_junit(&mut self, path: &Path, recorder: &mut Recorder) -> Result<()> {
        let origin = self.origins.find(path, None)?;
        let options = junit::Options {
            target: self.options.target.clone(),
            time_zone: self.options.csv.time_zone.clone(),
        };
        let warnings = junit::read(path, &origin.run, &options, &mut |run, outcome| {
            self.record(&origin, run.clone(), outcome.time, outcome, recorder)
        })?;
        self.notes.warnings.extend(warnings);
        Ok(())
    }

    fn read_events(
        &mut self,
        path: &Path,
        encoding: Encoding,
        recorder: &mut Recorder,
    ) -> Result<()> {
        let file = match encoding {
            Encoding::Json => input::open_text(path),
            Encoding::Binary => input::open(path),
        };
        let file = file.map_err(|error| cannot_read(path, &error))?;
        let mut reader = Reader::new(file, encoding, path.display());
        // A file may hold several invocations, one after the other.
        loop {
            let mut invocation = Invocation::default();
            if !reader.read(&mut invocation)? {
                return Ok(());
            }
            if let Some(translator) = &self.translator {
                translator.translate(&mut invocation);
            }
            let origin = self.origins.find(path, Some(&invocation))?;
            for (configuration, outcome) in invocation.outcomes(|label| self.is_test(label)) {
                let run = Run {
                    invocation: invocation.id.clone(),
                    configuration,
                    ..origin.run.clone()
                };
                self.record(&origin, run, invocation.start, &outcome, recorder)?;
            }
        }
    }

    /// Whether the work tree has a test with this label.
    fn is_test(&self, label: &str) -> bool {
        let Some(graph) = self.graph.get_or_init(|| self.project?.graph(&|| {}).ok()) else {
            return false;
        };
        graph
            .find(Label::new(label))
            .is_some_and(|node| graph.kind(node).is_test())
    }

    /// Records one result of an invocation that began at `start`.
    fn record(
        &mut self,
        origin: &Origin,
        mut run: Run,
        start: Timestamp,
        outcome: &Outcome,
        recorder: &mut Recorder,
    ) -> Result<()> {
        match origin.assumed_since {
            Some(since) if start.as_second() < since => {
                run.edits = Run::UNKNOWN_EDITS.into();
                self.notes.too_old += 1;
            }
            Some(_) => self.notes.assumed += 1,
            None => {}
        }
        if let Some(lane) = &self.options.lane {
            run = run.in_lane(Some(lane));
        }
        let source = match self.options.commit {
            Some(_) => Source::PlacedInvocation,
            None => Source::Invocation,
        };
        let outcome = self.prepare(&run, outcome)?;
        recorder.add(source, &run, &outcome)
    }

    /// Counts and checks a result, and returns its outcome under the label that the workspace has for the test.
    fn prepare<'o>(&self, run: &Run, outcome: &'o Outcome) -> Result<Cow<'o, Outcome>> {
        (self.on_result)();
        csv::check_exportable(run, outcome)?;
        if let Some(translator) = &self.translator
            && let Some(target) = translator.local_label(&outcome.target)
        {
            return Ok(Cow::Owned(Outcome { target, ..*outcome }));
        }
        Ok(Cow::Borrowed(outcome))
    }
}
