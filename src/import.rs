//! Reads files of results, and works out which commit they are of.

use std::cell::LazyCell;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::HashMap;
use jiff::Timestamp;

use crate::bazel::LOCK_FILE;
use crate::error::{Context, Error, ErrorKind, Result};
use crate::events::Translator;
use crate::git::Repository;
use crate::graph::Graph;
use crate::project::{Checkout, Project};
use crate::results::bep::{Encoding, Invocation, Reader};
use crate::results::{Outcome, Run, csv, input, is_commit_id, junit};
use crate::store::{Recorder, Source};

/// As git abbreviates.
const SHORTEST_ID: usize = 7;
const MAX_REMEMBERED: usize = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Csv,
    Junit,
    Events(Encoding),
}

/// What the user says about the files. CSV speaks for itself.
#[derive(Default)]
pub struct Claims {
    pub format: Option<Format>,
    pub commit: Option<String>,
    pub branch: Option<String>,
    pub is_dirty: bool,
    /// The test that a JUnit file is about.
    pub target: Option<String>,
    pub csv: csv::Options,
}

type Lazy<'l, T> = LazyCell<T, Box<dyn FnOnce() -> T + 'l>>;

pub struct Importer<'i> {
    claims: &'i Claims,
    repository: Option<&'i Repository>,
    project: &'i Result<Project>,
    /// Absent outside a workspace.
    translator: Option<Rc<Translator<'i>>>,
    checkout: Lazy<'i, Result<Checkout>>,
    graph: Lazy<'i, Option<Graph>>,
    last_touched: Lazy<'i, i64>,
    /// How many results were taken to be of what is checked out, and how many are too old for that.
    pub assumed: u64,
    pub too_old: u64,
}

impl Format {
    /// By what a file holds, or else by its name. A pipe can be read only once, so its name alone counts.
    fn of(path: &Path) -> Result<Format> {
        let mut start = Vec::new();
        let read = match path.is_file() {
            true => input::open_text(path)
                .and_then(|text| text.take(1024).read_to_end(&mut start))
                .map(drop),
            false => path.metadata().map(drop),
        };
        read.context(ErrorKind::Input, format!("cannot read {}", path.display()))?;
        let name = path.to_string_lossy().to_lowercase();
        Ok(
            match name
                .trim_end_matches(".gz")
                .rsplit('.')
                .next()
                .unwrap_or_default()
            {
                _ if let Some(encoding) = Encoding::of(&start) => Format::Events(encoding),
                _ if path.is_dir() || start.trim_ascii_start().starts_with(b"<") => Format::Junit,
                "xml" => Format::Junit,
                "json" | "jsonl" | "ndjson" => Format::Events(Encoding::Json),
                "bin" | "pb" | "binpb" | "bep" => Format::Events(Encoding::Binary),
                _ => Format::Csv,
            },
        )
    }
}

impl<'i> Importer<'i> {
    /// Neither a repository nor a workspace is needed until a file leaves its commit open.
    pub fn new(
        claims: &'i Claims,
        repository: Option<&'i Repository>,
        project: &'i Result<Project>,
    ) -> Self {
        let checkout = move || match (project, repository) {
            (Ok(project), _) => project.checkout(),
            (_, Some(repository)) => Checkout::of(repository),
            (Err(problem), None) => Err(problem.clone()),
        };
        let graph = move || project.as_ref().ok()?.graph(&|| {}).ok();
        let (checkout, graph): (Lazy<_>, Lazy<_>) = (
            LazyCell::new(Box::new(checkout)),
            LazyCell::new(Box::new(graph)),
        );
        let last_touched: Lazy<_> = LazyCell::new(Box::new(move || {
            repository
                .and_then(|it| it.last_touched(LOCK_FILE))
                .unwrap_or(0)
        }));
        Self {
            claims,
            repository,
            project,
            translator: project.as_ref().ok().map(Translator::new).map(Rc::new),
            checkout,
            graph,
            last_touched,
            assumed: 0,
            too_old: 0,
        }
    }

    pub fn read(
        &mut self,
        paths: &[PathBuf],
        recorder: &mut Recorder,
        on_result: &dyn Fn(),
    ) -> Result<()> {
        let translator = self.translator.clone();
        let mut add = |source: Source, run: &Run, outcome: &Outcome| {
            on_result();
            csv::check_exportable(run, outcome)?;
            if let Some(translator) = &translator
                && let Some(target) = translator.local_label(&outcome.target)
            {
                return recorder.add(source, run, &Outcome { target, ..*outcome });
            }
            recorder.add(source, run, outcome)
        };
        for path in paths {
            match self.claims.format.map_or_else(|| Format::of(path), Ok)? {
                Format::Csv => self.read_csv(path, &mut add)?,
                Format::Junit => self.read_junit(path, &mut add)?,
                Format::Events(encoding) => self.read_events(path, encoding, &mut add)?,
            }
        }
        Ok(())
    }

    fn read_csv(&self, path: &Path, add: &mut Add) -> Result<()> {
        let Claims {
            commit,
            branch,
            is_dirty,
            target,
            csv: options,
            ..
        } = self.claims;
        if commit.is_some() || branch.is_some() || *is_dirty || target.is_some() {
            return Err(Error::input(format!("{} is CSV, whose rows say where they are from", path.display()))
                .hint("leave out --commit, --branch, --dirty and --target, and use the columns of those names"));
        }
        let mut expansions: HashMap<String, Option<String>> = HashMap::default();
        csv::read_results(path, options, &mut |run, outcome| {
            if !expansions.contains_key(&run.commit) {
                if expansions.len() >= MAX_REMEMBERED {
                    expansions.clear();
                }
                expansions.insert(run.commit.clone(), self.expand(&run.commit));
            }
            match &expansions[&run.commit] {
                Some(commit) => add(
                    Source::Rows,
                    &Run {
                        commit: commit.clone(),
                        ..run.clone()
                    },
                    outcome,
                ),
                None => add(Source::Rows, run, outcome),
            }
        })
    }

    /// The whole id for one that is shortened or in capitals, which would otherwise pass for the name of a build.
    fn expand(&self, name: &str) -> Option<String> {
        let is_hex = name.len() >= SHORTEST_ID && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        let start = Some(name.to_ascii_lowercase()).filter(|_| is_hex)?;
        let id = if is_commit_id(name) {
            start.clone()
        } else {
            self.repository?.commit(&start).ok()?.id.to_string()
        };
        Some(id).filter(|id| id.starts_with(&start) && id != name)
    }

    fn read_junit(&mut self, path: &Path, add: &mut Add) -> Result<()> {
        let origin = self.origin(path, &Invocation::default())?;
        junit::read(
            path,
            &origin.run,
            self.claims.target.as_deref(),
            &mut |run, outcome| self.add(&origin, run.clone(), outcome.time, outcome, add),
        )
    }

    fn read_events(&mut self, path: &Path, encoding: Encoding, add: &mut Add) -> Result<()> {
        let file = if encoding == Encoding::Json {
            input::open_text(path)
        } else {
            input::open(path)
        };
        let mut reader = Reader::new(
            file.context(ErrorKind::Input, format!("cannot read {}", path.display()))?,
            encoding,
            path.display(),
        );
        let mut invocation = Invocation::default();
        while reader.read(&mut invocation)? {
            if let Some(translator) = &self.translator {
                translator.translate(&mut invocation);
            }
            let origin = self.origin(path, &invocation)?;
            let is_test = |label: &str| {
                self.graph.as_ref().is_some_and(|graph| {
                    graph
                        .find(label)
                        .is_some_and(|node| graph.kind(node).is_test())
                })
            };
            for (configuration, outcome) in invocation.outcomes(is_test) {
                let run = Run {
                    invocation: invocation.id.clone(),
                    configuration,
                    ..origin.run.clone()
                };
                self.add(&origin, run, invocation.start, &outcome, add)?;
            }
            invocation = Invocation::default();
        }
        Ok(())
    }

    fn add(
        &mut self,
        origin: &Origin,
        mut run: Run,
        start: Timestamp,
        outcome: &Outcome,
        add: &mut Add,
    ) -> Result<()> {
        match origin.assumed_since {
            Some(since) if start.as_second() < since => {
                run.edits = Run::UNKNOWN_EDITS.into();
                self.too_old += 1;
            }
            since => self.assumed += u64::from(since.is_some()),
        }
        add(
            if self.claims.commit.is_some() {
                Source::PlacedInvocation
            } else {
                Source::Invocation
            },
            &run,
            outcome,
        )
    }

    /// The user's word comes first, then the stream's, then what is checked out.
    fn origin(&self, path: &Path, stream: &Invocation) -> Result<Origin> {
        let named = self
            .claims
            .commit
            .as_deref()
            .or(stream.commit())
            .map(|name| self.full_name(name))
            .transpose()?;
        // A stream that names its commit but not the state of its files may come from this very work tree.
        let folder = self.project.as_ref().ok().and_then(Project::work_dir);
        let is_from_here =
            stream.id.is_empty() || dunce::canonicalize(&stream.workspace).ok() == folder;
        let here = (named.is_none() || is_from_here)
            .then(|| self.checkout.as_ref().ok())
            .flatten();
        let mut run = match (&named, here.filter(|checkout| checkout.commit.time > 0)) {
            (Some(commit), Some(here)) if *commit == here.commit.id.to_string() => here.run(),
            (Some(commit), _) => Run {
                commit: commit.clone(),
                ..Run::default()
            },
            (None, Some(here)) => here.run(),
            (None, None) => {
                return Err(Error::input(format!(
                    "{} does not say which commit it is of",
                    path.display()
                ))
                .hint("name it with --commit, or give Bazel --build_metadata=COMMIT_SHA=..."));
            }
        };
        // The files may have changed since the run, so their present fingerprint proves nothing.
        let is_dirty = self.claims.is_dirty || stream.is_dirty().unwrap_or(run.is_dirty());
        run.edits = if is_dirty {
            Run::UNKNOWN_EDITS.into()
        } else {
            String::new()
        };
        run.branch = self
            .claims
            .branch
            .as_deref()
            .or(stream.branch())
            .map_or(run.branch, String::from);
        Ok(Origin {
            run,
            assumed_since: here
                .filter(|_| named.is_none())
                .map(|here| here.commit.time.max(*self.last_touched)),
        })
    }

    /// A commit that this clone lacks keeps the name that it was given, unless that is a revision gone wrong.
    fn full_name(&self, name: &str) -> Result<String> {
        match self.repository.map(|repository| repository.commit(name)) {
            Some(Ok(commit)) => Ok(commit.id.to_string()),
            Some(Err(problem))
                if self.claims.commit.is_some()
                    && !name.contains(|it: char| it.is_ascii_digit()) =>
            {
                Err(problem)
            }
            _ if name.trim().is_empty() => {
                Err(Error::input("--commit is empty").hint("name a commit"))
            }
            _ => Ok(name.into()),
        }
    }
}

type Add<'a> = dyn FnMut(Source, &Run, &Outcome) -> Result<()> + 'a;

struct Origin {
    run: Run,
    /// If nothing named the commit, since when the checkout has been as it is. Older results may be of another.
    assumed_since: Option<i64>,
}
