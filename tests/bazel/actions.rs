//! Bazel's action graph, as `aquery --output=proto` prints it, and what each test in it reads.
//!
//! Bazel reruns a test when the key of its action or the content of an input changes. So a digest
//! of the keys and sources below the test's action tells, with nothing run, whether two commits
//! can differ for it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use prost::Message;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// Ends the walk of a directory that links to itself.
const MAX_DEPTH: usize = 16;

/// All that an action or a file is made from.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Inputs {
    /// A digest of the actions' keys, and of the sources' paths and contents.
    pub digest: u64,
    /// The sources that lie in the workspace, with links resolved.
    pub sources: BTreeSet<PathBuf>,
}

/// The message that `aquery` prints. Its parts refer to each other by ids, which start at 1.
#[derive(Message)]
pub struct ActionGraph {
    #[prost(message, repeated, tag = "1")]
    artifacts: Vec<Artifact>,
    #[prost(message, repeated, tag = "2")]
    actions: Vec<Action>,
    #[prost(message, repeated, tag = "3")]
    targets: Vec<Target>,
    #[prost(message, repeated, tag = "4")]
    dep_set_of_files: Vec<DepSet>,
    #[prost(message, repeated, tag = "8")]
    path_fragments: Vec<PathFragment>,
}

#[derive(Message)]
struct Action {
    #[prost(uint32, tag = "1")]
    target_id: u32,
    #[prost(string, tag = "3")]
    action_key: String,
    #[prost(string, tag = "4")]
    mnemonic: String,
    #[prost(uint32, repeated, tag = "8")]
    input_dep_set_ids: Vec<u32>,
    #[prost(uint32, repeated, tag = "9")]
    output_ids: Vec<u32>,
}

#[derive(Message)]
struct Artifact {
    #[prost(uint32, tag = "1")]
    id: u32,
    #[prost(uint32, tag = "2")]
    path_fragment_id: u32,
}

#[derive(Message)]
struct DepSet {
    #[prost(uint32, tag = "1")]
    id: u32,
    #[prost(uint32, repeated, tag = "2")]
    transitive_dep_set_ids: Vec<u32>,
    #[prost(uint32, repeated, tag = "3")]
    direct_artifact_ids: Vec<u32>,
}

#[derive(Message)]
struct PathFragment {
    #[prost(uint32, tag = "1")]
    id: u32,
    #[prost(string, tag = "2")]
    label: String,
    #[prost(uint32, tag = "3")]
    parent_id: u32,
}

#[derive(Message)]
struct Target {
    #[prost(uint32, tag = "1")]
    id: u32,
    #[prost(string, tag = "2")]
    label: String,
}

/// The directories in which Bazel finds source files.
pub struct SourceRoots<'a> {
    pub workspace: &'a Path,
    /// Holds the other repositories, under `external`.
    pub output_base: &'a Path,
}

/// A walk down the action graph that visits each artifact once.
struct Walk<'a> {
    roots: &'a SourceRoots<'a>,
    paths: HashMap<u32, PathBuf>,
    dep_sets: HashMap<u32, &'a DepSet>,
    /// The action that writes each generated artifact.
    generators: HashMap<u32, &'a Action>,
    visited: HashMap<u32, Rc<Inputs>>,
}

impl ActionGraph {
    /// Returns the inputs of each test that has an action to run it.
    pub fn test_inputs(&self, roots: &SourceRoots) -> BTreeMap<String, Inputs> {
        let mut walk = Walk::new(self, roots);
        let mut tests = BTreeMap::new();
        for target in &self.targets {
            for action in &self.actions {
                // A test has one such action for each shard and run.
                if action.target_id == target.id && action.mnemonic == "TestRunner" {
                    let inputs: &mut Inputs = tests.entry(target.label.clone()).or_default();
                    inputs.include(&walk.action(action));
                }
            }
        }
        tests
    }

    /// Returns each artifact's path from the execution root.
    fn paths(&self) -> HashMap<u32, PathBuf> {
        let fragments = self.path_fragments.iter();
        let fragments: HashMap<_, _> = fragments.map(|part| (part.id, part)).collect();
        let mut paths = HashMap::new();
        for artifact in &self.artifacts {
            let mut names = Vec::new();
            let mut next = artifact.path_fragment_id;
            while let Some(fragment) = fragments.get(&next) {
                names.push(&fragment.label);
                next = fragment.parent_id;
            }
            paths.insert(artifact.id, names.iter().rev().collect());
        }
        paths
    }
}

impl Inputs {
    /// Adds other inputs. Their order does not matter, since `aquery` keeps none.
    fn include(&mut self, other: &Inputs) {
        self.digest = self.digest.wrapping_add(other.digest);
        self.sources.extend(other.sources.iter().cloned());
    }

    /// Mixes some bytes into the digest.
    fn mix(&mut self, bytes: &[u8]) {
        self.digest = xxh3_64(&[&self.digest.to_le_bytes(), bytes].concat());
    }
}

impl<'a> Walk<'a> {
    fn new(graph: &'a ActionGraph, roots: &'a SourceRoots) -> Self {
        let mut generators = HashMap::new();
        for action in &graph.actions {
            for &output in &action.output_ids {
                generators.insert(output, action);
            }
        }
        let dep_sets = graph.dep_set_of_files.iter();
        Self {
            roots,
            paths: graph.paths(),
            dep_sets: dep_sets.map(|set| (set.id, set)).collect(),
            generators,
            visited: HashMap::new(),
        }
    }

    fn action(&mut self, action: &Action) -> Inputs {
        let mut artifacts = BTreeSet::new();
        let mut pending = action.input_dep_set_ids.clone();
        while let Some(id) = pending.pop() {
            artifacts.extend(&self.dep_sets[&id].direct_artifact_ids);
            pending.extend(&self.dep_sets[&id].transitive_dep_set_ids);
        }
        let mut inputs = Inputs::default();
        for artifact in artifacts {
            inputs.include(&self.artifact(artifact));
        }
        // This key covers the order in which packages were reached, which its output does not hold.
        if action.mnemonic != "RepoMappingManifest" {
            inputs.mix(action.action_key.as_bytes());
        }
        inputs
    }

    fn artifact(&mut self, id: u32) -> Rc<Inputs> {
        if let Some(inputs) = self.visited.get(&id) {
            return inputs.clone();
        }
        let mut inputs = match self.generators.get(&id) {
            Some(action) => self.action(action),
            None => self.roots.read(&self.paths[&id]),
        };
        inputs.mix(self.paths[&id].as_os_str().as_encoded_bytes());
        let inputs = Rc::new(inputs);
        self.visited.insert(id, inputs.clone());
        inputs
    }
}

impl SourceRoots<'_> {
    /// Reads a source, given its path from the execution root.
    fn read(&self, path: &Path) -> Inputs {
        let file = if path.starts_with("external") {
            self.output_base.join(path)
        } else {
            self.workspace.join(path)
        };
        let mut inputs = Inputs {
            digest: content_digest(&file),
            ..Inputs::default()
        };
        if let Ok(resolved) = file.canonicalize()
            && let Ok(source) = resolved.strip_prefix(self.workspace)
        {
            inputs.sources.insert(source.to_owned());
        }
        inputs
    }
}

/// Returns a digest of a file, or of the names and files in a directory, or 0 if it is missing.
pub fn content_digest(path: &Path) -> u64 {
    if path.components().count() > MAX_DEPTH {
        return 0;
    }
    let Ok(entries) = fs::read_dir(path) else {
        return fs::read(path).map_or(0, |content| xxh3_64(&content));
    };
    let mut digests = BTreeMap::new();
    for entry in entries {
        let entry = entry.unwrap();
        digests.insert(entry.file_name(), content_digest(&entry.path()));
    }
    xxh3_64(format!("{digests:?}").as_bytes())
}
