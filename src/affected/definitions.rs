//! Seeds for what is defined differently: targets, package boundaries, repositories and registered toolchains.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::change::Cause;
use super::suites::members;
use super::{Reason, Seeds, is_runnable};
use crate::graph::{Difference, NodeId};
use crate::label;
use crate::loading::{Folder, Kind, hubs, is_named_like_rc_file};

type Sighting = (String, Cause, bool);

impl Seeds<'_> {
    pub(super) fn add_definitions(&mut self, sightings: &[Sighting]) {
        let differences = self.base.differences(self.head);
        let mut suite_cause = None;
        for (package, differences) in &differences
            .iter()
            .chunk_by(|difference| label::package_of(difference.label))
        {
            let cause = self.cause_in(package, sightings);
            let mut lost_targets = false;
            for difference in differences {
                lost_targets |=
                    difference.new.is_none() && difference.old.is_some_and(Kind::is_rule);
                self.add_difference(difference, cause);
                if [difference.old, difference.new]
                    .into_iter()
                    .flatten()
                    .any(Kind::is_suite)
                {
                    suite_cause.get_or_insert(cause);
                }
            }
            // What is gone may have declared labels that no node stood for.
            if lost_targets && self.base.is_approximate(package) {
                let missing = self
                    .head
                    .nodes(package)
                    .filter(|node| self.head.kind(*node) == Kind::Missing);
                missing
                    .collect_vec()
                    .into_iter()
                    .for_each(|node| self.add(node, 1, Reason::Unsure, cause));
            }
        }
        suite_cause
            .into_iter()
            .for_each(|cause| self.add_newly_runnable(cause));
        self.add_registrations();
        self.add_unread_rc_files(sightings);
        self.add_other_spellings(sightings);
        if self.change.is_named {
            self.add_named(sightings);
        }
    }

    fn add_difference(&mut self, &Difference { label, old, new }: &Difference, cause: Cause) {
        let (base, head) = (self.base, self.head);
        match (old, new) {
            // Only who may use the file has changed.
            (Some(Kind::Source), Some(Kind::Source)) => head
                .find(label)
                .into_iter()
                .for_each(|file| self.add_outside_users(file, cause)),
            (Some(Kind::Source), None) | (None, Some(Kind::Source)) => {
                let own = head
                    .setup
                    .layout
                    .path_of(label)
                    .and_then(|path| self.change.cause_of(&path));
                self.add_label(
                    label,
                    0,
                    if own.is_some() {
                        Reason::Source
                    } else {
                        Reason::Definition
                    },
                    own.unwrap_or(cause),
                );
            }
            (_, None) if hubs::is_repository_name(label) => {
                self.add_loaders(label, self.cause_of_hub(hubs::MODULES).unwrap_or(cause));
            }
            (None, _) if hubs::is_repository_name(label) => {}
            // Its rule has changed too.
            (None, Some(Kind::Generated)) => {}
            _ if label.starts_with(hubs::PACKAGE) => {
                let cause = self.cause_of_hub(label).unwrap_or(cause);
                // Hubs do not name what they depend on, so those that lose a dependency look the same.
                let users = base
                    .find(label)
                    .filter(|_| new.is_none())
                    .into_iter()
                    .flat_map(|hub| base.dependents(hub));
                let hubs = users
                    .map(|user| base.label(user))
                    .filter(|user| user.starts_with(hubs::PACKAGE));
                hubs.chain([label])
                    .for_each(|hub| self.add_label(hub, 0, Reason::External, cause));
            }
            _ => self.add_label(
                label,
                u32::from(new != Some(Kind::Unsure)),
                Reason::Definition,
                cause,
            ),
        }
    }

    /// Seeds all of each package that still loads from a repository which is gone, since Bazel refuses the package.
    fn add_loaders(&mut self, repository_name: &str, cause: Cause) {
        let head = self.head;
        let Some(name) = head.find(repository_name) else {
            return;
        };
        for build_file in head.dependents(name) {
            for node in head.nodes(label::package_of(head.label(build_file))) {
                let distance = u32::from(head.kind(node) != Kind::Source);
                self.add(node, distance, Reason::External, cause);
            }
        }
    }

    /// Seeds the settings for a changed rc file that loading did not find, since `--bazelrc` may name it all the same.
    fn add_unread_rc_files(&mut self, sightings: &[Sighting]) {
        let sources = &self.head.setup.sources;
        for (path, cause, _) in sightings {
            if !is_named_like_rc_file(path) {
                continue;
            }
            // A file that was read is compared by its flags, also when it is seen through a link.
            let is_read = sources.iter().any(|(source, hub)| {
                let is_seen = |(seen, other, _): &Sighting| other == cause && seen == source;
                hub == hubs::SETTINGS && sightings.iter().any(is_seen)
            });
            if !is_read {
                self.add_label(hubs::SETTINGS, 0, Reason::External, *cause);
            }
        }
    }

    /// Seeds the labels that name a changed file in another letter case, which works on macOS and Windows.
    fn add_other_spellings(&mut self, sightings: &[Sighting]) {
        let head = self.head;
        // By package, the cause of each changed file under its name in lower case.
        let mut changed = BTreeMap::<String, BTreeMap<String, Cause>>::new();
        for site in &head.setup.layout.sites {
            for (path, cause, _) in sightings {
                let Some(path) = label::below(&site.folder, path) else {
                    continue;
                };
                for directory in label::ancestors(path).skip(1) {
                    let package = label::canonical(&site.repository, directory, "");
                    if head.has_package(&package) {
                        let name = label::below(directory, path).unwrap_or_default();
                        let files = changed.entry(package).or_default();
                        files.insert(name.to_lowercase(), *cause);
                        break;
                    }
                }
            }
        }
        for (package, files) in changed {
            for node in head.nodes(&package) {
                if head.kind(node) == Kind::Missing
                    && let Some(cause) =
                        files.get(&head.label(node)[package.len()..].to_lowercase())
                {
                    self.add(node, 0, Reason::Source, *cause);
                }
            }
        }
    }

    fn add_outside_users(&mut self, file: NodeId, cause: Cause) {
        let (head, package) = (self.head, label::package_of(self.head.label(file)));
        for user in head
            .dependents(file)
            .filter(|user| !head.label(*user).starts_with(package))
        {
            self.add(
                user,
                u32::from(!head.kind(user).is_free()),
                Reason::Definition,
                cause,
            );
        }
    }

    /// The changed path that most likely made a package come out different.
    fn cause_in(&self, package: &str, sightings: &[Sighting]) -> Cause {
        let (change, graphs) = (self.change, [self.head, self.base]);
        let folder = graphs
            .iter()
            .find_map(|graph| graph.setup.layout.path_of(package));
        let build_files = folder
            .iter()
            .flat_map(|folder| label::BUILD_FILES.map(|name| label::join(folder, name)));
        let seen_below = |folder: &String| {
            sightings
                .iter()
                .find(|(path, ..)| label::below(folder, path).is_some())
                .map(|(_, cause, _)| *cause)
        };
        let found = build_files.filter_map(|path| change.cause_of(&path)).next();
        let found = found.or_else(|| {
            graphs
                .iter()
                .flat_map(|graph| graph.inputs(package))
                .find_map(|path| change.cause_of(path))
        });
        let found = found.or_else(|| {
            folder
                .as_ref()
                .and_then(|folder| change.cause_below(folder).or_else(|| seen_below(folder)))
        });
        found
            .or_else(|| self.cause_of_hub(hubs::SETTINGS))
            .or_else(|| self.cause_of_hub(hubs::MODULES))
            .unwrap_or_default()
    }

    fn cause_of_hub(&self, hub: &str) -> Option<Cause> {
        let sources = self
            .head
            .setup
            .sources
            .iter()
            .chain(&self.base.setup.sources);
        sources
            .filter(|(_, other)| other == hub)
            .find_map(|(path, _)| self.change.cause_of(path))
    }

    fn add_newly_runnable(&mut self, cause: Cause) {
        let (base, head) = (self.base, self.head);
        for test in head
            .nodes("")
            .filter(|node| head.kind(*node) == Kind::ManualTest && is_runnable(head, *node))
        {
            if !base
                .find(head.label(test))
                .is_some_and(|before| is_runnable(base, before))
            {
                self.add(test, 1, Reason::Definition, cause);
            }
        }
    }

    /// Another toolchain may win when one is registered, unregistered or moved in the order.
    fn add_registrations(&mut self) {
        let [old, new] = [self.base, self.head].map(|graph| graph.registered_toolchains());
        for hub in old
            .keys()
            .merge(new.keys())
            .dedup()
            .filter(|hub| old.get(*hub) != new.get(*hub))
        {
            let toolchain = new
                .get(hub)
                .or(old.get(hub))
                .and_then(|toolchains| toolchains.first());
            let cause = self
                .cause_of_hub(hubs::MODULES)
                .or(self.cause_of_hub(hubs::SETTINGS));
            let cause =
                cause.or(toolchain.map(|label| self.cause_in(label::package_of(label), &[])));
            self.add_label(hub, 0, Reason::Toolchain, cause.unwrap_or_default());
        }
    }

    /// With no old content to compare, all that a named file defines has changed.
    fn add_named(&mut self, sightings: &[Sighting]) {
        let head = self.head;
        let cause_of = |path: &str| {
            let covers = |(seen, _, is_folder): &&Sighting| {
                seen == path || *is_folder && label::below(seen, path).is_some()
            };
            self.change
                .cause_of(path)
                .or_else(|| sightings.iter().find(covers).map(|(_, cause, _)| *cause))
        };
        let readers = head
            .readers(|path| cause_of(path).is_some())
            .into_iter()
            .filter(|(package, _)| *package != hubs::PACKAGE);
        let mut prefixes: Vec<(String, Cause)> = readers
            .filter_map(|(package, path)| Some((package.to_owned(), cause_of(path)?)))
            .collect();
        let defined: Vec<_> = head
            .setup
            .sources
            .iter()
            .filter_map(|(path, hub)| Some((hub, cause_of(path)?)))
            .collect();
        for ((path, cause, is_folder), site) in
            sightings.iter().cartesian_product(&head.setup.layout.sites)
        {
            let package = |folder: &str| label::canonical(&site.repository, folder, "");
            match label::below(&site.folder, path) {
                Some(folder) if *is_folder => prefixes.extend([
                    (package(folder), *cause),
                    (Folder::key(&package(folder)), *cause),
                ]),
                Some(file) if label::is_build_file(file) => {
                    prefixes.push((package(label::parent(file)), *cause))
                }
                // What is gone may have been a folder, with packages that are still named.
                Some(gone) => {
                    let inside = [package(gone), Folder::key(&package(gone))];
                    let named = inside.iter().flat_map(|prefix| head.nodes(prefix));
                    let missing = named.filter(|node| head.kind(*node) == Kind::Missing);
                    missing.for_each(|node| self.add(node, 1, Reason::Source, *cause));
                }
                None => {}
            }
        }
        defined
            .into_iter()
            .for_each(|(hub, cause)| self.add_label(hub, 0, Reason::External, cause));
        let mut suites = BTreeMap::new();
        for (prefix, cause) in prefixes {
            for node in head.nodes(&prefix) {
                match head.kind(node) {
                    Kind::Source => self.add_outside_users(node, cause),
                    Kind::Generated => {}
                    kind => self.add(
                        node,
                        u32::from(kind != Kind::Unsure),
                        Reason::Definition,
                        cause,
                    ),
                }
                suites.extend(head.kind(node).is_suite().then_some((node, cause)));
            }
        }
        // A named suite may have just pulled in its manual tests.
        for (test, suite) in members(head, &suites.keys().map(|suite| suite.0).collect()) {
            if head.kind(test) == Kind::ManualTest {
                self.add(test, 1, Reason::Definition, suites[&suite]);
            }
        }
    }
}
