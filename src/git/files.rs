//! Lists every file of a tree, each with a hash of what a checkout puts at its path.
//!
//! The hashes come from git's ids, so no committed file is read.

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::conversions::FILE_NAME as ATTRIBUTES_FILE;
use super::entry::{Entry, Id, Kind};
use super::extent::Extent;
use super::tree::Tree;
use crate::error::Result;
use crate::label::RepoPath;

/// A file, a link, or a submodule whose content is not on this machine.
pub struct File {
    pub path: String,
    pub kind: Kind,
    /// A hash of the path, the kind, the content, and the attributes that convert it on checkout.
    pub hash: u64,
}

impl Tree {
    /// Every file, sorted by path.
    pub fn files(&self) -> Result<Vec<File>> {
        let _span = tracing::info_span!("list every file").entered();
        let mut files = self.files_below(RepoPath::ROOT, self.root, &Extent::default())?;
        files.par_sort_by(|a, b| a.path.cmp(&b.path));
        self.add_conversions(&mut files)?;
        Ok(files)
    }

    /// Adds to each file's hash the lines of attributes files that may convert it.
    fn add_conversions(&self, files: &mut [File]) -> Result<()> {
        let mut attributes_files = Vec::new();
        for file in files.iter() {
            let path = RepoPath::new(&file.path);
            if file.kind.is_file() && path.file_name() == ATTRIBUTES_FILE {
                attributes_files.push(path.to_owned());
            }
        }
        for path in &attributes_files {
            let conversions = self.conversions_at(path)?;
            let directory = path.parent().as_str();
            let first = files.partition_point(|file| file.path.as_str() < directory);
            let count = files[first..].partition_point(|file| file.path.starts_with(directory));
            files[first..][..count].par_iter_mut().for_each(|file| {
                if file.kind.is_file()
                    && let Some(below) = RepoPath::new(&file.path).relative_to(path.parent())
                {
                    for conversion in conversions.iter().filter(|line| line.covers(below)) {
                        file.hash = xxh3_64_with_seed(conversion.meaning.as_bytes(), file.hash);
                    }
                }
            });
        }
        Ok(())
    }

    fn files_below(&self, path: &RepoPath, directory: Id, extent: &Extent) -> Result<Vec<File>> {
        let listing = self.listing(directory)?;
        extent.enter(path, listing.len())?;
        let mut files = Vec::new();
        let mut subdirectories = Vec::new();
        for entry in listing.iter() {
            let path = path.join(&entry.name);
            let Entry { kind, id, .. } = self.enter_submodule(&path, entry);
            if kind == Kind::Folder {
                subdirectories.push((path, id));
                continue;
            }
            let id = self.objects.real_id(id);
            let content = xxh3_64_with_seed(id.as_bytes(), kind as u64);
            files.push(File {
                hash: xxh3_64_with_seed(path.as_bytes(), content),
                path: path.into(),
                kind,
            });
        }
        let below = subdirectories
            .par_iter()
            .map(|(path, id)| self.files_below(path, *id, extent));
        for mut found in below.collect::<Result<Vec<_>>>()? {
            files.append(&mut found);
        }
        Ok(files)
    }
}
