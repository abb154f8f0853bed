//! Post-submit testing: the ledger in a store, held against the repository and the results.

mod changelist;
mod cut;
mod evidence;
mod reckoning;
mod status;

pub use changelist::{Fate, Fates, State};
pub use cut::{Baseline, Cut, Order};
pub use reckoning::heirs;
pub use status::Status;

use crate::error::{Error, Result};
use crate::plan::milestone::{Milestone, ShardRun};
use crate::project::Project;
use crate::store::{Marker, Store};

/// A store that has a baseline. The project's head is the commit in question.
pub struct MilestoneStore<'b> {
    project: &'b Project,
    store: Store,
    /// Oldest first, and never empty.
    markers: Vec<Marker>,
}

impl<'b> MilestoneStore<'b> {
    /// A lost store must not pass for a day on which nothing changed.
    pub fn open(project: &'b Project) -> Result<Self> {
        let location = project.store.clone()?;
        let store = Store::open_existing(&location, Store::LONG_WAIT)?;
        let book = store
            .map(|store| {
                store.markers().map(|markers| MilestoneStore {
                    project,
                    store,
                    markers,
                })
            })
            .transpose()?;
        book.filter(|book| !book.markers.is_empty()).ok_or_else(|| {
            Error::request(format!("{location} has no baseline for milestones"))
                .hint("if it should have one, check TAPSEL_STORE; else set one with `tapsel milestone start REV`")
        })
    }

    fn last(&self) -> &Marker {
        self.markers.last().expect("there is a baseline")
    }

    /// The milestones since the newest baseline, newest first.
    fn cuts(&self) -> impl Iterator<Item = &Marker> {
        self.markers
            .iter()
            .rev()
            .take_while(|marker| !marker.is_baseline)
    }

    /// With no id, the newest at the project's head, or else the newest of all.
    pub fn find(&self, id: Option<u32>) -> Result<Milestone> {
        let (head, mut all) = (
            self.project.head.id.to_string(),
            self.markers.iter().filter(|it| !it.is_baseline),
        );
        let found = match id {
            Some(id) => all.find(|marker| marker.id == id),
            None => self
                .cuts()
                .find(|marker| marker.commit == head)
                .or(self.cuts().next()),
        };
        let missing = || match (id, self.cuts().next()) {
            (Some(id), Some(last)) => Error::request(format!("there is no milestone {id}"))
                .hint(format!("the newest is {}", last.id)),
            _ => Error::request("no milestone has been cut since the baseline")
                .hint("run `tapsel milestone cut`"),
        };
        self.store.milestone(found.ok_or_else(missing)?)
    }

    /// Returns a warning if it could not be recorded, which at worst makes work run again.
    pub fn note(&self, shift: &ShardRun) -> Option<String> {
        // The book's own connection may not have outlived a long run.
        let store = self
            .project
            .store
            .clone()
            .and_then(|location| Store::open(&location, Store::SHORT_WAIT));
        store
            .and_then(|store| store.put_shift(shift))
            .err()
            .map(|problem| format!("this run is not recorded: {problem}"))
    }
}
