//! How tapsel treats the repository. The answers for each shape of clone are among the scenarios.

use std::fs;

use tapsel::internals::{Commit, Repository};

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
    files
        .filter(|file| file.as_ref().unwrap().path().extension().unwrap() == "pack")
        .count()
}

#[test]
fn missing_objects_are_fetched_in_bulk() {
    for filter in ["blob:none", "tree:0"] {
        let repo = partial_clone(filter);
        assert_eq!(repo.labels("HEAD~1..HEAD").len(), 20);
        assert!(
            packs(&repo) <= 8,
            "{filter} took {} fetches",
            packs(&repo) - 1
        );
    }
}

#[test]
fn the_content_of_a_source_is_never_fetched() {
    let repo = partial_clone("blob:none");
    repo.labels("HEAD~1..HEAD");
    let missing = repo.sh("git rev-list --objects --missing=print HEAD");
    let sources = repo.sh("git rev-parse HEAD:docs/guide.md HEAD~1:docs/guide.md HEAD:net/http.cc");
    assert!(
        sources
            .lines()
            .all(|id| missing.contains(&format!("?{id}"))),
        "{missing}"
    );
}

#[test]
fn the_work_tree_index_and_refs_are_never_written() {
    let repo = Repo::with(
        "edit base/strings.h; commit; edit net/http.cc; git add net; files app/fixtures/new; touch -t 202001010000 base/*",
    );
    let state = || {
        repo.sh(
            "find . -name tapsel-cache -prune -o -type f -exec ls -il {} + -exec cksum {} + | sort",
        )
    };
    let before = state();
    for arguments in [
        "affected HEAD~1",
        "affected --files net/BUILD",
        "why //app:smoke HEAD",
        "graph",
    ] {
        repo.run(arguments).success();
    }
    assert_eq!(state(), before);
}

#[test]
fn a_held_index_lock_is_no_obstacle() {
    assert_eq!(
        Repo::with("edit app/smoke.sh; : >.git/index.lock").labels("HEAD"),
        ["//app:smoke"]
    );
}

#[test]
fn a_hook_may_run_tapsel_with_the_variables_that_git_sets() {
    let repo = Repo::with("edit app/smoke.sh");
    let mut command = repo.tapsel("-C app affected HEAD");
    assert_eq!(
        repo.finish(command.env("GIT_INDEX_FILE", ".git/index"))
            .success(),
        "//app:smoke\n"
    );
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

#[test]
fn a_damaged_object_is_an_error_and_not_a_shorter_list() {
    let repo = Repo::with(
        "edit base/strings.h; commit; id=$(git rev-parse HEAD:net/BUILD); file=.git/objects/${id:0:2}/${id:2}
        head -c 30 $file > ../cut; mv -f ../cut $file",
    );
    assert_eq!(repo.run("affected HEAD~1..HEAD").status, Some(1));
}

#[test]
fn objects_are_found_however_they_are_stored() {
    let layouts = [
        "git repack -qad",
        "git -c pack.indexVersion=1 repack -qad",
        "git -c repack.useDeltaBaseOffset=false repack -qadf",
        "git repack -qad; git multi-pack-index write",
        // Each object is in a pack of its own.
        "for id in $(git rev-list --objects --no-object-names HEAD); do
            git pack-objects -q .git/objects/pack/pack <<< $id; done; git prune-packed",
        "mv .git/objects ../lent; mkdir -p .git/objects/info; echo ../../../lent > .git/objects/info/alternates",
        "git repack -qad; mkdir -p .git/objects/info; echo /no/such/folder > .git/objects/info/alternates",
        "git repack -qad; mv .git/objects ../moved; ln -s ../../moved .git/objects",
    ];
    for layout in layouts {
        let repo = Repo::with(&format!("edit base/strings.h; commit; {layout}"));
        assert_eq!(repo.labels("HEAD~1..HEAD").len(), 3, "{layout}");
    }
}

#[test]
fn a_lost_patch_is_an_error_and_leaves_no_shorter_list_in_the_cache() {
    let repo = Repo::with(
        r#"put BUILD ''; put a.patch '+    data = ["@@//app:smoke.sh"],'; http_uses @zlib
        add MODULE.bazel 'single_version_override(module_name = "zlib", patches = ["//:a.patch"])'; commit
        edit app/smoke.sh; commit; id=$(git rev-parse HEAD:a.patch); rm -f .git/objects/${id:0:2}/${id:2}"#,
    );
    assert_eq!(repo.run("affected HEAD~1..HEAD").status, Some(1));
    repo.sh("git hash-object -w a.patch");
    assert!(
        repo.labels("HEAD~1..HEAD")
            .contains(&"//net:http_test".into())
    );
}

#[test]
fn the_cache_sees_a_file_that_a_repository_reads_take_a_folders_place() {
    let repo = Repo::with(
        r#"files conf/v.txt/old; http_uses @zlib; add MODULE.bazel 'archive_override(module_name = "zlib", conf = "conf/v.txt")'
        commit"#,
    );
    repo.labels("HEAD..HEAD --allow-empty");
    repo.sh("rm -r conf; files conf/v.txt; commit; edit conf/v.txt; commit");
    assert!(
        repo.labels("HEAD~1..HEAD")
            .contains(&"//net:http_test".into())
    );
}

const HEADER_USERS: [&str; 3] = [
    "//app:server_test",
    "//base:strings_test",
    "//net:http_test",
];

#[test]
fn a_clone_with_no_checkout_stands_for_its_commit() {
    let repo = Repo::with(
        "edit base/strings.h; commit; git clone -q --no-checkout . ../clone; cd ../clone",
    );
    assert_eq!(repo.labels("HEAD~1"), HEADER_USERS);
}

#[test]
fn files_that_git_is_told_not_to_look_at_still_count() {
    for mark in ["--assume-unchanged", "--skip-worktree"] {
        let repo = Repo::with(&format!(
            "git update-index {mark} base/strings.h app/smoke.sh; edit base/strings.h"
        ));
        assert_eq!(repo.labels("HEAD"), HEADER_USERS, "{mark}");
    }
}

#[test]
fn a_folder_can_turn_into_a_link() {
    let repo = Repo::with(
        "cp -r app/fixtures app/v2; files app/v2/extra.json; commit; rm -r app/fixtures; ln -s v2 app/fixtures",
    );
    assert_eq!(repo.labels("HEAD"), ["//app:smoke"]);
}

#[test]
fn settings_do_not_hide_changes_in_a_submodule() {
    let repo = Repo::with(
        r#"git init -q ../lib; (cd ../lib; put BUILD 'sh_test(name = "t", data = glob(["*.txt"]))'; commit)
        git submodule -q add "$PWD/../lib" lib; commit
        git config --global status.showUntrackedFiles no; git config submodule.lib.ignore all; files lib/new.txt"#,
    );
    assert_eq!(repo.labels("HEAD"), ["//lib:t"]);
}

#[test]
fn replaced_history_is_followed() {
    let repo = Repo::with(
        "edit base/strings.h; commit; edit docs/guide.md; commit; git replace --graft HEAD HEAD~2",
    );
    assert_eq!(repo.labels("HEAD~1"), HEADER_USERS);
    assert_eq!(repo.labels("HEAD^!"), HEADER_USERS);
}

#[test]
fn every_walk_of_first_parents_follows_replacements() {
    let repo = Repo::with("for n in 1 2 3; do edit docs/guide.md; commit; done");
    let ids = ["HEAD", "HEAD~1", "HEAD~2", "HEAD~3"].map(|revision| repo.id(revision));
    let walk = |steps: &str| {
        repo.sh(steps);
        let repository = Repository::discover(&repo.folder).unwrap();
        let [head, root] = [&ids[0], &ids[3]].map(|id| repository.commit(id).unwrap().id);
        let place = |commit: Commit| {
            ids.iter()
                .position(|id| *id == commit.id.to_string())
                .unwrap()
        };
        let changelists = repository
            .changelists(root, head)
            .map(|commits| commits.into_iter().map(place).collect());
        (
            repository
                .first_parents(head)
                .map(place)
                .collect::<Vec<_>>(),
            changelists.ok(),
        )
    };
    assert_eq!(
        walk("git replace --graft HEAD HEAD~2"),
        (vec![0, 2, 3], Some(vec![2, 0]))
    );
    assert_eq!(
        walk(&format!("git replace --graft {} HEAD", ids[2])),
        (vec![0, 2], None)
    );
    assert_eq!(
        walk("git config core.useReplaceRefs false"),
        (vec![0, 1, 2, 3], Some(vec![2, 1, 0]))
    );
}

#[test]
fn a_named_path_is_followed_through_links() {
    let repo = Repo::with("ln -s ../base docs/code; commit");
    assert!(
        repo.labels("--files docs/code/strings.h")
            .contains(&"//app:server_test".to_owned())
    );
}

#[test]
fn a_stray_file_is_no_change_to_go_by() {
    let repo =
        Repo::with("git clone -q . ../clone; cd ../clone; touch targets.txt; files notes.txt");
    let outcome = repo.run("affected");
    assert!(
        outcome.status == Some(1) && outcome.stderr.contains("HEAD~1"),
        "{outcome}"
    );
    repo.write("app/fixtures/new.json", "{}");
    assert_eq!(repo.labels(""), ["//app:smoke"]);
}

#[test]
fn a_git_dir_of_another_work_tree_is_refused() {
    let repo = Repo::with("cp -r . ../copy; cd ../copy; edit base/strings.h");
    let outcome = repo.finish(repo.tapsel("affected HEAD").env("GIT_DIR", "../repo/.git"));
    assert!(
        outcome.status == Some(1) && outcome.stderr.contains("GIT_DIR"),
        "{outcome}"
    );
}

#[test]
fn a_relative_git_dir_works_from_a_subfolder() {
    let repo = Repo::with("edit app/smoke.sh; cd net");
    let outcome = repo.finish(
        repo.tapsel("affected HEAD")
            .envs([("GIT_DIR", "../.git"), ("GIT_WORK_TREE", "..")]),
    );
    assert_eq!(outcome.stdout, "//app:smoke\n", "{outcome}");
}

#[test]
fn a_pre_receive_hook_sees_what_is_being_pushed() {
    let hook = format!(
        "#!/bin/sh\nread old new ref\n{} affected $old..$new >selected",
        env!("CARGO_BIN_EXE_tapsel")
    );
    let repo = Repo::with(&format!(
        "git clone -q --bare . ../server; put ../server/hooks/pre-receive '{hook}'; chmod +x ../server/hooks/pre-receive
        edit app/smoke.sh; commit; git push -q ../server main"
    ));
    assert_eq!(repo.sh("cat ../server/selected"), "//app:smoke\n");
}

#[test]
fn a_workspace_outside_the_repository_is_refused() {
    let outcome = Repo::with("").run("affected HEAD --workspace ../elsewhere");
    assert!(
        outcome.status == Some(1) && outcome.stderr.contains("outside the repository"),
        "{outcome}"
    );
}

#[test]
fn a_work_tree_that_lost_its_workspace_is_refused() {
    let outcome = Repo::with("rm -r ./*").run("affected HEAD");
    assert!(
        outcome.status == Some(1) && outcome.stderr.contains("MODULE.bazel"),
        "{outcome}"
    );
}
