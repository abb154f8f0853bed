//! The steps that tests of milestones share, such as starting, cutting and reading the status.

use std::io::{Read, Write};

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::repo::Repo;

/// The repository with a baseline at `HEAD`, and then the shell commands `after`.
pub fn with_baseline(repo: Repo, after: &str) -> Repo {
    repo.run("milestone start HEAD").success();
    repo.sh(after);
    repo
}

/// The common workspace with a fake Bazel: `before`, a baseline there, and then `after`.
pub fn started(before: &str, after: &str) -> Repo {
    let repo = Repo::with(before).with_fake_bazel("cp ../events $events; exit $(cat ../exit)");
    with_baseline(repo, after)
}

pub fn cut(repo: &Repo, options: &str) -> Value {
    repo.run(&format!("milestone cut --format json {options}"))
        .json()
}

pub fn status(repo: &Repo) -> Value {
    repo.run("milestone status --format json").json()
}

pub fn is_green(repo: &Repo) -> bool {
    status(repo)["green"] == repo.id("HEAD")
}

pub fn labels(list: &Value) -> Vec<&str> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|entry| entry["label"].as_str().unwrap())
        .sorted()
        .collect()
}

/// Moves the times in the newest milestone, as if the cutter's clock had been wrong by `skew`.
pub fn skew_last_cut(repo: &Repo, skew: SignedDuration) {
    let file = repo.folder.join(".git/tapsel-store/store.sqlite");
    let store = rusqlite::Connection::open(file).unwrap();
    let newest = "id = (SELECT max(id) FROM tapsel_milestones)";
    let select = format!("SELECT document FROM tapsel_milestones WHERE {newest}");
    let packed: Vec<u8> = store.query_row(&select, [], |row| row.get(0)).unwrap();
    let mut text = String::new();
    flate2::read::GzDecoder::new(&packed[..])
        .read_to_string(&mut text)
        .unwrap();

    let document: Value = serde_json::from_str(&text).unwrap();
    let time = document["time"].as_str().unwrap();
    let skewed = time.parse::<Timestamp>().unwrap() + skew;
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder
        .write_all(text.replace(time, &skewed.to_string()).as_bytes())
        .unwrap();
    let update = format!("UPDATE tapsel_milestones SET document = ?1 WHERE {newest}");
    store.execute(&update, [encoder.finish().unwrap()]).unwrap();
}
