//! How tapsel treats the repository. The answers for each shape of clone are among the scenarios.

use std::fs;

use crate::repo::Repo;

/// Twenty packages that each changed in the last commit, cloned with this filter.
fn partial_clone(filter: &str) -> Repo {
    Repo::with(&format!(
        r#"for v in old new; do for n in {{1..20}}; do put p/$n/BUILD "sh_test(name = 't', args = ['$v'])"; done; commit; done
        edit docs/guide.md; git commit -qa --amend --no-edit
        git clone -q --bare --filter={filter} "file://$PWD" ../clone; cd ../clone"#
    ))
}

/// Each fetch leaves one pack.
fn packs(repo: &Repo) -> usize {
    let files = fs::read_dir(repo.folder.join("objects/pack")).unwrap();
    files.filter(|file| file.as_ref().unwrap().path().extension().unwrap() == "pack").count()
}

#[test]
fn missing_objects_are_fetched_in_bulk() {
    for filter in ["blob:none", "tree:0"] {
        let repo = partial_clone(filter);
        assert_eq!(repo.labels("HEAD~1..HEAD").len(), 20);
        assert!(packs(&repo) <= 8, "{filter} took {} fetches", packs(&repo) - 1);
    }
}

#[test]
fn the_content_of_a_source_is_never_fetched() {
    let repo = partial_clone("blob:none");
    repo.labels("HEAD~1..HEAD");
    let missing = repo.sh("git rev-list --objects --missing=print HEAD");
    let sources = repo.sh("git rev-parse HEAD:docs/guide.md HEAD~1:docs/guide.md HEAD:net/http.cc");
    assert!(sources.lines().all(|id| missing.contains(&format!("?{id}"))), "{missing}");
}

#[test]
fn the_work_tree_index_and_refs_are_never_written() {
    let repo = Repo::with(
        "edit base/strings.h; commit; edit net/http.cc; git add net; files app/fixtures/new; touch -t 202001010000 base/*",
    );
    let state = || repo.sh("find . -name tapsel-cache -prune -o -type f -exec ls -il {} + -exec cksum {} + | sort");
    let before = state();
    for arguments in ["affected HEAD~1", "affected --files net/BUILD", "why //app:smoke HEAD", "graph"] {
        repo.run(arguments).success();
    }
    assert_eq!(state(), before);
}

#[test]
fn a_held_index_lock_is_no_obstacle() {
    assert_eq!(Repo::with("edit app/smoke.sh; : >.git/index.lock").labels("HEAD"), ["//app:smoke"]);
}

#[test]
fn a_hook_may_run_tapsel_with_the_variables_that_git_sets() {
    let repo = Repo::with("edit app/smoke.sh");
    let mut command = repo.tapsel("-C app affected HEAD");
    assert_eq!(repo.finish(command.env("GIT_INDEX_FILE", ".git/index")).success(), "//app:smoke\n");
}

#[test]
fn a_lost_object_is_an_error_and_not_a_shorter_list() {
    let repo = Repo::with(
        "edit base/strings.h; commit; id=$(git rev-parse HEAD:net/BUILD); rm -f .git/objects/${id:0:2}/${id:2}",
    );
    assert_eq!(repo.run("affected HEAD~1..HEAD").status, Some(1));
    repo.sh("git hash-object -w net/BUILD");
    assert_eq!(repo.labels("HEAD~1..HEAD").len(), 3);
}
