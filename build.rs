//! Gives each build an id from its source, so that it never trusts a cache which other code wrote.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

/// All that can change what tapsel writes to its cache.
const INPUTS: [&str; 3] = ["src", "models", "Cargo.lock"];

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for input in INPUTS {
        let path = Path::new(input);
        // A copy of the source may come without its lock file.
        if path.exists() {
            println!("cargo::rerun-if-changed={input}");
            hash_files(path, &mut hasher)?;
        }
    }
    println!("cargo::rustc-env=TAPSEL_BUILD_ID={:016x}", hasher.finish());
    Ok(())
}

/// Adds the path and the content of a file, or of each file below a directory, to the hash.
fn hash_files(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_file() {
        path.hash(hasher);
        fs::read(path)?.hash(hasher);
        return Ok(());
    }
    let mut children = Vec::new();
    for entry in fs::read_dir(path)? {
        children.push(entry?.path());
    }
    // File systems list a directory in different orders.
    children.sort();
    for child in children {
        hash_files(&child, hasher)?;
    }
    Ok(())
}
