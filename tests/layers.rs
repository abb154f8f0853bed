//! Holds the source to the layers of `docs/architecture.md`.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

/// Text that may stand only in some modules.
const PRIVILEGES: [(&str, &[&str]); 6] = [
    (r"\bgit2::", &["git"]),
    (r"\b(rusqlite|postgres)::", &["store"]),
    (r"\b(clap\w*|indicatif|anstream)::|\be?println!", &["cli"]),
    (r"\bCommand::new\(", &["git", "bazel"]),
    (r"\bTimestamp::now\(", &["cli"]),
    // On Windows it gives `\\?\C:\`, which is no prefix of what `dunce::canonicalize` gives.
    (r"(\.|Path::|fs::)canonicalize\b", &[]),
];
const PURE: [&str; 2] = ["plan", "starlark"];

fn files(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries
            .flat_map(|entry| files(entry.unwrap().path()))
            .collect(),
        Err(_) => Some(path)
            .filter(|path| path.extension().is_some_and(|it| it == "rs"))
            .into_iter()
            .collect(),
    }
}

/// The modules in the order of `lib.rs`, each with its files' paths and their text before any tests.
fn layers() -> Vec<(String, Vec<(PathBuf, String)>)> {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let code = |path: PathBuf| {
        let text = fs::read_to_string(&path).unwrap();
        (
            path,
            text.split("#[cfg(test)]\nmod tests {")
                .next()
                .unwrap()
                .to_owned(),
        )
    };
    let layer = |name: &str| {
        let paths = files(source.join(name))
            .into_iter()
            .chain(Some(source.join(format!("{name}.rs"))).filter(|it| it.exists()));
        (
            name.to_owned(),
            paths
                .filter(|path| !path.ends_with("tests.rs"))
                .map(code)
                .collect(),
        )
    };
    let root = fs::read_to_string(source.join("lib.rs")).unwrap();
    Regex::new(r"(?m)^(?:pub )?mod (\w+);")
        .unwrap()
        .captures_iter(&root)
        .map(|found| layer(&found[1]))
        .collect()
}

#[test]
fn a_module_imports_only_from_those_before_it() {
    let (layers, import) = (layers(), Regex::new(r"\bcrate::(\{[^;]*|\w+)").unwrap());
    assert!(layers.len() > 10 && layers.iter().all(|(_, files)| !files.is_empty()));
    for (index, (_, files)) in layers.iter().enumerate() {
        for (path, text) in files {
            for found in import.captures_iter(text) {
                let is_later =
                    |word: &str| layers[index + 1..].iter().any(|(name, _)| name == word);
                assert!(
                    !found[1].split([',', '{', '}', ' ', ':']).any(is_later),
                    "{}: {}",
                    path.display(),
                    &found[0]
                );
            }
        }
    }
}

#[test]
fn each_library_and_kind_of_effect_has_one_home() {
    let effects = Regex::new(r"\bstd::(fs|env|net|process)\b|\b(Instant|SystemTime)\b").unwrap();
    let privileges = PRIVILEGES.map(|(pattern, homes)| (Regex::new(pattern).unwrap(), homes));
    for (name, files) in layers() {
        let barred = privileges
            .iter()
            .filter(|(_, homes)| !homes.contains(&&*name))
            .map(|(pattern, _)| pattern);
        for pattern in barred.chain(PURE.contains(&&*name).then_some(&effects)) {
            let users: Vec<_> = files
                .iter()
                .filter(|(_, text)| pattern.is_match(text))
                .map(|(path, _)| path)
                .collect();
            assert!(users.is_empty(), "{users:?} must not match {pattern}");
        }
    }
}
