//! Tells which constraints a platform has.

use std::env::consts;

use super::external::WellKnown;
use crate::config::{Platform, processor_named, system_named};
use crate::graph::{Graph, MAX_CHAIN_LENGTH};
use crate::label::{Label, LabelBuf, RepoName, RepoPath, WrittenLabel};
use crate::package::ConstraintData;

/// A `constraint_setting`.
#[derive(Clone, PartialEq)]
enum Setting {
    System,
    Processor,
    Other(LabelBuf),
}

/// A `constraint_value` whose setting is known.
#[derive(Clone, PartialEq)]
pub struct Constraint {
    setting: Setting,
    /// Its name in `@platforms`, or else its label.
    value: String,
}

impl Constraint {
    pub fn system(name: &str) -> Self {
        Self {
            setting: Setting::System,
            value: name.to_owned(),
        }
    }

    fn processor(name: &str) -> Self {
        Self {
            setting: Setting::Processor,
            value: name.to_owned(),
        }
    }

    /// The constraint with this label, which is no alias in the tree.
    pub fn of(graph: &Graph, label: &Label) -> Option<Self> {
        let repos = &graph.workspace.repos;
        match WellKnown::of(label, repos) {
            Some(WellKnown::System(name)) => return Some(Self::system(name)),
            Some(WellKnown::Processor(name)) => return Some(Self::processor(name)),
            _ => {}
        }
        let ConstraintData::Value { setting } = graph.constraint_definition(label)? else {
            return None;
        };
        let setting = graph.behind_aliases(&setting);
        let setting = match (repos.module_of(setting.repo()), setting.name()) {
            ("platforms", "os") => Setting::System,
            ("platforms", "cpu") => Setting::Processor,
            _ => Setting::Other(setting),
        };
        Some(Self {
            setting,
            value: label.to_string(),
        })
    }
}

/// What is known of the settings for which a platform lists no value.
#[derive(Clone, Copy, PartialEq)]
enum Unlisted {
    /// They have their defaults.
    Defaults,
    /// It is the host, which has the workspace's own constraints only if a flag gives it them.
    Detected,
    Unknown,
}

/// The constraints of one platform.
pub struct Constraints {
    /// Those that it lists, and then those that it inherits. The first for a setting counts.
    listed: Vec<Constraint>,
    unlisted: Unlisted,
}

impl Constraints {
    /// Returns the constraints of a platform, unless it is a target that tapsel cannot read.
    pub fn of(graph: &Graph, platform: &Platform) -> Option<Self> {
        let (system, processor, unlisted) = match platform {
            Platform::Label(text) => return Self::declared(graph, &platform_label(graph, text)?),
            Platform::OsAndCpu { os, cpu } => (os.as_str(), cpu.as_str(), Unlisted::Unknown),
            Platform::Host => (consts::OS, consts::ARCH, Unlisted::Detected),
        };
        let system = system_named(system).map(Constraint::system);
        let processor = processor_named(processor).map(Constraint::processor);
        Some(Self {
            listed: system.into_iter().chain(processor).collect(),
            unlisted,
        })
    }

    /// Reads a `platform` target and its parents.
    fn declared(graph: &Graph, label: &Label) -> Option<Self> {
        let mut constraints = Self {
            listed: Vec::new(),
            unlisted: Unlisted::Unknown,
        };
        let mut label = label.to_owned();
        for depth in 0..MAX_CHAIN_LENGTH {
            let definition = graph.constraint_definition(&graph.behind_aliases(&label));
            let Some(ConstraintData::Platform { values, parent }) = definition else {
                if depth == 0 {
                    return None;
                }
                break;
            };
            let mut are_all_known = true;
            for value in values {
                let value = graph.behind_aliases(&value);
                match Constraint::of(graph, &value) {
                    Some(constraint) => constraints.listed.push(constraint),
                    None => are_all_known = false,
                }
            }
            // A value of an unknown setting may override any that is inherited.
            if !are_all_known {
                break;
            }
            let Some(parent) = parent else {
                constraints.unlisted = Unlisted::Defaults;
                break;
            };
            label = parent;
        }
        Some(constraints)
    }

    /// Whether the platform has a constraint, if that is known.
    pub fn has(&self, graph: &Graph, constraint: &Constraint) -> Option<bool> {
        let mut listed = self.listed.iter();
        if let Some(own) = listed.find(|own| own.setting == constraint.setting) {
            return Some(own == constraint);
        }
        let is_well_known = !matches!(constraint.setting, Setting::Other(_));
        let label = Label::new(&constraint.value);
        match self.unlisted {
            // The system and the processor have no defaults.
            Unlisted::Defaults if is_well_known => Some(false),
            Unlisted::Defaults => graph.is_default_constraint(label),
            Unlisted::Detected if !is_well_known && !graph.may_be_on_host(label) => Some(false),
            Unlisted::Detected | Unlisted::Unknown => None,
        }
    }

    /// Stops assuming that the host lacks the workspace's own constraints.
    pub fn allow_other_host(&mut self) {
        if self.unlisted == Unlisted::Detected {
            self.unlisted = Unlisted::Unknown;
        }
    }
}

/// The target that a label on the command line names.
pub fn platform_label(graph: &Graph, text: &str) -> Option<LabelBuf> {
    let written = WrittenLabel::parse(text)?;
    let repo = RepoName::new(written.repository.unwrap_or("").trim_start_matches('@'));
    let repo = graph.workspace.repos.mapped_in_main(repo);
    Some(repo.label(RepoPath::new(written.package?), written.name))
}
