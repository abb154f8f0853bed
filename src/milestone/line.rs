//! The main line as the ledger knows it: the commit at each position.
//!
//! Results are ordered by the positions of their commits, and never by their times, since a runner's clock may be wrong.
//! After a rewrite a commit can stand in the line twice. Its results then count at the later position.

use foldhash::HashMap;
use jiff::Timestamp;

use crate::plan::milestone::Position;
use crate::results::{MainLine, Run};

/// The ids of the changelists, from the first baseline on.
pub struct Line {
    commits: Vec<String>,
    positions: HashMap<String, Position>,
}

impl Line {
    pub fn new(commits: Vec<String>) -> Self {
        let positions = commits.iter().cloned().zip(0..).collect();
        Self { commits, positions }
    }

    /// This line, and then more commits.
    pub fn followed_by(&self, commits: &[String]) -> Line {
        Line::new([&self.commits[..], commits].concat())
    }

    /// The part of this line up to and with `last`.
    pub fn up_to(&self, last: Position) -> Line {
        Line::new(self.commits[..=last as usize].to_vec())
    }

    /// The commit at a position. Empty for one past the end.
    pub fn commit(&self, position: Position) -> &str {
        self.commits
            .get(position as usize)
            .map_or("", String::as_str)
    }

    /// The commits at `first` and later positions.
    pub fn commits_from(&self, first: Position) -> &[String] {
        self.commits.get(first as usize..).unwrap_or_default()
    }

    /// One more than the last position.
    pub fn end(&self) -> Position {
        self.commits.len() as Position
    }

    pub fn position(&self, commit: &str) -> Option<Position> {
        self.positions.get(commit).copied()
    }

    /// The position that a run's results count for. They count only if they are of whole tests on a clean work tree.
    pub fn position_of_run(&self, run: &Run) -> Option<Position> {
        if run.is_dirty() || run.is_partial() {
            return None;
        }
        self.position(&run.commit)
    }

    /// The line in the form that transitions are followed along.
    pub fn to_main_line(&self) -> MainLine {
        let mut main_line = MainLine::default();
        for (commit, position) in &self.positions {
            let place = (Timestamp::MIN, *position as usize);
            main_line.commits.insert(commit.clone(), place);
        }
        main_line
    }
}
