//! Opens the milestones of a project's store, and finds one among them.
//!
//! The other files of this module add the commands to [`MilestoneStore`]. In all of them, the project's head is the
//! commit that the command is about.

use std::env::consts;

use jiff::Timestamp;

use super::line::Line;
use crate::config::{Config, ConfigNames, Platform};
use crate::error::{Error, Result};
use crate::plan::milestone::Milestone;
use crate::project::Project;
use crate::store::{MilestoneHeader, Store};

/// A project, and a store that has a baseline for it.
pub struct MilestoneStore<'p> {
    pub(super) project: &'p Project,
    pub(super) store: Store,
    /// All baselines and cuts, oldest first. Empty only while the first baseline is being set.
    pub(super) headers: Vec<MilestoneHeader>,
}

impl<'p> MilestoneStore<'p> {
    /// Opens the project's store. It must have a baseline, so that a lost store cannot pass for a quiet day.
    pub fn open(project: &'p Project) -> Result<Self> {
        let location = project.store.clone()?;
        if let Some(store) = Store::open_existing(&location, Store::LONG_WAIT)? {
            let milestones = Self::new(project, store)?;
            if !milestones.headers.is_empty() {
                return Ok(milestones);
            }
        }
        let hint = "start with `tapsel milestone start origin/main`; if you already have, check TAPSEL_STORE";
        Err(Error::request(format!("{location} has no baseline for milestones")).hint(hint))
    }

    pub(super) fn new(project: &'p Project, store: Store) -> Result<Self> {
        let headers = store.milestone_headers()?;
        Ok(Self {
            project,
            store,
            headers,
        })
    }

    /// The newest baseline or cut, where the ledger ends.
    pub(super) fn last(&self) -> &MilestoneHeader {
        self.headers.last().expect("there is a baseline")
    }

    /// The configs for which the project reads changelists. Absent if they can be any.
    pub(super) fn configs(&self) -> Option<ConfigNames> {
        self.project.run_under(&self.project.config).configs
    }

    /// The project's target platform, as a milestone records it. Two hosts may differ, so the text says which it is.
    pub(super) fn platform(&self) -> Option<String> {
        let text = match self.project.run.platform.as_ref()? {
            Platform::Host => format!("host ({}/{})", consts::OS, consts::ARCH),
            named => named.to_string(),
        };
        Some(text)
    }

    /// The cuts since the newest baseline, newest first.
    pub(super) fn cuts(&self) -> impl Iterator<Item = &MilestoneHeader> {
        let newest_first = self.headers.iter().rev();
        newest_first.take_while(|header| !header.is_baseline)
    }

    /// The settings for a cut at the project's head: the safer of its own and those of the milestone before it.
    ///
    /// Milestones at the head itself are passed over, so that a retry gets the same limits and is recognised.
    pub fn config_for_cut(&self) -> Result<Config> {
        let project = self.project;
        let head = project.head.id.to_string();
        let before = self.headers.iter().rfind(|header| header.commit != head);
        if let Some(before) = before
            && let Ok(base) = project.repository.commit(&before.commit)
        {
            return Ok(project.settings_between(&base, &project.head)?.config);
        }
        Ok(project.config.clone())
    }

    /// The changelists up to where the ledger ends.
    pub(super) fn line(&self) -> Result<Line> {
        Ok(Line::new(self.store.changelists(self.last().position)?))
    }

    /// Reads the cut with this id. With no id, reads the newest at the project's head, or else the newest of all.
    pub fn find(&self, id: Option<u32>) -> Result<Milestone> {
        let newest = self.cuts().next();
        let found = match id {
            Some(id) => self
                .headers
                .iter()
                .find(|it| it.id == id && !it.is_baseline),
            None => {
                let head = self.project.head.id.to_string();
                self.cuts().find(|header| header.commit == head).or(newest)
            }
        };
        if let Some(header) = found {
            return self.store.milestone(header);
        }
        if let Some(id) = id
            && let Some(newest) = newest
        {
            let error = Error::request(format!("there is no milestone {id}"));
            return Err(error.hint(format!("the newest is {}", newest.id)));
        }
        let error = Error::request("no milestone has been cut since the baseline");
        Err(error.hint("run `tapsel milestone cut`"))
    }

    /// When a milestone was cut, as far as can be believed.
    ///
    /// A time in the future came from a fast clock, and would hold off all that goes by time. The cut cannot have come
    /// before its commit, so the date of that commit, or of the newest one before it with a possible date, stands in.
    pub(super) fn cut_time(&self, milestone: &Milestone, now: Timestamp) -> Timestamp {
        if milestone.time <= now {
            return milestone.time;
        }
        let repository = &self.project.repository;
        if let Ok(commit) = repository.commit(&milestone.commit) {
            for commit in repository.first_parents(commit.id) {
                if let Ok(time) = Timestamp::from_second(commit.time)
                    && time <= now
                {
                    return time;
                }
            }
        }
        Timestamp::UNIX_EPOCH
    }
}
