//! The cache's folder: whatever happens to it, the answer stays right.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use crate::repo::Repo;

const CACHE: &str = ".git/tapsel-cache";
const ASK: &str = "affected HEAD~1 --format json";

fn files(repo: &Repo) -> BTreeSet<PathBuf> {
    fs::read_dir(repo.folder.join(CACHE))
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path())
        .collect()
}

pub fn snapshots(repo: &Repo) -> BTreeSet<PathBuf> {
    files(repo)
        .into_iter()
        .filter(|path| {
            path.file_name()
                .unwrap()
                .to_str()
                .unwrap()
                .starts_with("graph-")
        })
        .collect()
}

/// A repository with an empty cache, and the right answer for it.
fn changed() -> (Repo, String) {
    let repo = Repo::with("edit base/strings.h; commit");
    let answer = repo.show(&format!("{ASK} --no-cache"));
    assert!(
        answer.contains("//app:server_test") && files(&repo).is_empty(),
        "{answer}"
    );
    (repo, answer)
}

#[test]
fn a_damaged_file_is_a_miss() {
    let (repo, answer) = changed();
    let damages: [fn(&mut Vec<u8>); 6] = [
        Vec::clear,
        |bytes| bytes.truncate(10),
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes.extend([0; 16]),
        |bytes| *bytes = b"Something else altogether, and long enough to hold a checksum.".into(),
        // Still a valid archive, but of other targets.
        |bytes| *bytes = bstr::ByteSlice::replace(&bytes[..], "server_test", "server_best"),
    ];
    repo.run(ASK).success();
    for damage in damages {
        assert!(!snapshots(&repo).is_empty());
        for path in files(&repo) {
            let mut bytes = fs::read(&path).unwrap();
            damage(&mut bytes);
            fs::write(path, bytes).unwrap();
        }
        assert_eq!(repo.show(ASK), answer);
    }
}

#[test]
fn a_file_from_another_repository_under_the_same_name_is_a_miss() {
    let ((repo, answer), other) = (changed(), Repo::with("rm -r app; commit; commit"));
    for repo in [&repo, &other] {
        repo.run(ASK).success();
    }
    fs::copy(
        snapshots(&other).first().unwrap(),
        snapshots(&repo).first().unwrap(),
    )
    .unwrap();
    assert_eq!(repo.show(ASK), answer);
}

#[test]
fn a_folder_in_place_of_a_file_is_a_miss() {
    let (repo, answer) = changed();
    repo.run(ASK).success();
    repo.sh(&format!(
        "for file in {CACHE}/*; do rm $file; mkdir $file; done"
    ));
    assert_eq!(repo.show(ASK), answer);
}

#[test]
fn unrelated_repositories_may_share_a_cache() {
    let ((repo, answer), other) = (
        changed(),
        Repo::with("rm -r app; put .bazelignore base; commit; commit"),
    );
    other
        .finish(
            other
                .tapsel(ASK)
                .env("TAPSEL_CACHE_DIR", repo.folder.join(CACHE)),
        )
        .success();
    assert!(!snapshots(&repo).is_empty() && files(&other).is_empty());
    assert_eq!(repo.show(ASK), answer);
}

#[test]
fn concurrent_runs_share_the_cache() {
    let (repo, answer) = changed();
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert_eq!(repo.show(ASK), answer));
        }
    });
    assert!(
        files(&repo)
            .iter()
            .all(|path| path.extension().unwrap() == "tapsel"),
        "{:?}",
        files(&repo)
    );
}

#[test]
fn a_killed_run_leaves_a_usable_cache() {
    let (repo, answer) = changed();
    for moment in 0..30 {
        fs::remove_dir_all(repo.folder.join(CACHE)).ok();
        let mut run = repo
            .tapsel(ASK)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        std::thread::sleep(Duration::from_millis(moment));
        run.kill().and_then(|()| run.wait()).unwrap();
        assert_eq!(repo.show(ASK), answer);
    }
}

/// A file stands in the way, since permissions do not stop a superuser.
#[test]
fn a_folder_that_cannot_be_written_is_no_failure() {
    let (repo, answer) = changed();
    repo.write(CACHE, "in the way");
    assert_eq!(repo.show(ASK), answer);
    assert_eq!(
        repo.show(&format!("{ASK} --cache-dir {CACHE}/below")),
        answer
    );
}

#[test]
fn pruning_keeps_to_the_size_and_leaves_the_files_of_others() {
    let (repo, answer) = changed();
    for name in [
        "old.tapsel",
        "recent.tapsel",
        "killed.tapsel-unfinished",
        "notes.txt",
        "folder/inner.tapsel",
    ] {
        repo.write(&format!("{CACHE}/{name}"), vec![0; 600 << 10]);
    }
    repo.sh(&format!("cd {CACHE}; touch -t 202001010000 *; touch -t 202101010000 recent*; : >busy.tapsel-unfinished"));
    assert_eq!(repo.show(&format!("{ASK} --cache-megabytes 1")), answer);
    let left = repo.sh(&format!("cd {CACHE}; ls -d * */* | grep -v '[0-9]'"));
    assert_eq!(
        left,
        "busy.tapsel-unfinished\nfolder\nfolder/inner.tapsel\nnotes.txt\nrecent.tapsel\n"
    );
    assert!(!snapshots(&repo).is_empty());
}

#[test]
fn a_size_of_nothing_keeps_nothing() {
    let repo = Repo::with("put tapsel.toml 'cache_megabytes = 0'; edit app/smoke.sh");
    assert_eq!(repo.labels("HEAD"), ["//app:smoke"]);
    assert_eq!(files(&repo), BTreeSet::new());
}

#[test]
fn a_cache_restored_into_a_shallow_clone_is_used() {
    let (mut repo, _) = changed();
    repo.run(ASK).success();
    repo.sh(&format!(
        r#"edit docs/guide.md; commit; add net/BUILD 'sh_test(name = "t")'; commit
        git clone -q --depth 2 "file://$PWD" ../ci; cp -r {CACHE} ../ci/.git"#
    ));
    repo.folder.set_file_name("ci");
    repo.sh(&format!("touch -t 200001010000 {CACHE}/*"));
    let restored = snapshots(&repo);
    assert_eq!(repo.labels("HEAD~1"), ["//net:t"]);
    assert_eq!(repo.show(ASK), repo.show(&format!("{ASK} --no-cache")));
    // Reading a sound file marks it as used. Whether a new one is made too depends on the machine's speed.
    let is_used = |path: &PathBuf| {
        path.metadata()
            .unwrap()
            .modified()
            .unwrap()
            .elapsed()
            .unwrap()
            .as_secs()
            < 86_400
    };
    assert!(restored.iter().any(is_used));
}
