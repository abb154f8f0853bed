//! All packages of one revision, with what is needed to tell which of them another revision shares.

use std::ops::Range;
use std::sync::OnceLock;

use rkyv::{Archive, Serialize};

use super::segment::{ArchivedSegment, Segment};
use crate::cache::{Cache, Stored, unarchive};
use crate::loading::ScannedDirectory;
use crate::package::{Package, RuleInfo, StringTable};
use crate::repos::WorkspaceInfo;

/// A snapshot as the cache holds it.
#[derive(Archive, Serialize)]
struct SnapshotFile {
    segment: Segment,
    workspace: WorkspaceInfo,
    /// The keys of all directories, sorted.
    directory_keys: StringTable,
    directories: Vec<ScannedDirectory>,
}

/// A snapshot that is open for reading. Many graphs share one.
pub struct Snapshot {
    file: Stored<SnapshotFile>,
    /// The segment's `rule_infos` in their ordinary form, once one is asked for.
    rule_infos: OnceLock<Vec<RuleInfo>>,
}

impl Snapshot {
    /// Packs some packages. The `directories` come with their keys, and are sorted by those.
    pub fn new<'d>(
        packages: Vec<Package>,
        directories: impl Iterator<Item = (&'d str, ScannedDirectory)>,
        workspace: WorkspaceInfo,
    ) -> Self {
        let mut file = SnapshotFile {
            segment: Segment::new(&packages),
            workspace,
            directory_keys: StringTable::default(),
            directories: Vec::new(),
        };
        // To free them takes as long as the rest of this, and nothing needs to wait for it.
        rayon::spawn(move || drop(packages));
        for (key, directory) in directories {
            file.directory_keys.push(key);
            file.directories.push(directory);
        }
        let directory_bytes = file.directory_keys.byte_count() + 32 * file.directories.len();
        // The last part is room for the inputs, notes and workspace.
        let capacity = file.segment.estimated_bytes() + directory_bytes + (1 << 20);
        Self::open(Stored::new(&file, capacity))
    }

    fn open(file: Stored<SnapshotFile>) -> Self {
        Self {
            file,
            rule_infos: OnceLock::new(),
        }
    }

    pub fn read(cache: &Cache, name: &str) -> Option<Self> {
        cache.read(name).map(Self::open)
    }

    pub fn write(&self, cache: &Cache, name: &str) {
        cache.write(name, &self.file);
    }

    pub fn segment(&self) -> &ArchivedSegment {
        &self.file.get().segment
    }

    pub fn rule_infos(&self) -> &[RuleInfo] {
        self.rule_infos
            .get_or_init(|| unarchive(&self.segment().rule_infos))
    }

    pub fn workspace(&self) -> WorkspaceInfo {
        unarchive(&self.file.get().workspace)
    }

    pub fn find_directory(&self, key: &str) -> Option<u32> {
        let keys = &self.file.get().directory_keys;
        keys.find(key, keys.indexes()).map(|index| index as u32)
    }

    /// The directories whose key starts with `prefix`.
    pub fn directories_starting_with(&self, prefix: &str) -> Range<u32> {
        let keys = &self.file.get().directory_keys;
        let range = keys.starting_with(prefix, keys.indexes());
        range.start as u32..range.end as u32
    }

    pub fn directory_key(&self, index: u32) -> &str {
        self.file.get().directory_keys.get(index as usize)
    }

    pub fn directory(&self, index: u32) -> ScannedDirectory {
        unarchive(&self.file.get().directories[index as usize])
    }
}
