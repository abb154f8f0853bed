//! Repositories that git accepts and libgit2 alone does not: by extension, by owner and by index.

use crate::repo::Repo;

const AFFECTED: [&str; 2] = ["//app:server_test", "//net:http_test"];

fn with_extension(name: &str, value: &str) -> Repo {
    Repo::with(&format!(
        "edit net/http.cc; commit; git config core.repositoryformatversion 1; git config extensions.{name} {value}"
    ))
}

#[test]
fn a_harmless_extension_is_accepted_and_any_other_is_named() {
    assert_eq!(
        with_extension("partialClone", "origin").labels("HEAD~1"),
        AFFECTED
    );
    assert_eq!(with_extension("noop-v1", "true").labels("HEAD~1"), AFFECTED);
    let run = with_extension("future", "true").run("affected HEAD~1");
    assert!(
        run.status == Some(1) && run.stderr.contains("extensions.future"),
        "{run}"
    );
}

#[test]
fn the_remote_that_the_extension_names_supplies_missing_files() {
    let repo = Repo::with(
        r#"edit net/http.cc; commit; git clone -q --bare --filter=blob:none "file://$PWD" ../clone; cd ../clone
        git config --unset remote.origin.promisor; git config extensions.partialClone origin"#,
    );
    assert_eq!(repo.labels("HEAD~1..HEAD"), AFFECTED);
}

#[test]
fn the_library_leaves_the_checks_of_libgit2_on() {
    let repo = Repo::with("edit net/http.cc");
    tapsel::Selector::new(&repo.folder).select().unwrap();
    let ids = ["HEAD:net/http.cc", "HEAD:base/strings.h"].map(|name| repo.id(name));
    let [damaged, other] = ids
        .each_ref()
        .map(|id| format!(".git/objects/{}/{}", &id[..2], &id[2..]));
    repo.sh(&format!("cp -f {other} {damaged}"));
    let host = git2::Repository::open(&repo.folder).unwrap();
    let error = host.revparse_single(&ids[0]).unwrap_err();
    assert!(error.message().contains("hash mismatch"), "{error}");
}

/// Gives the work tree to another user. Only root can, so for anyone else it returns false.
fn give_away(repo: &Repo) -> bool {
    repo.sh("if [ $(id -u) = 0 ]; then chown -R 12345 .; echo done; fi") == "done\n"
}

#[test]
fn safe_directory_counts_however_git_was_given_it() {
    // The history is cut just below the merge base, as in a CI job's clone.
    let repo = Repo::with(
        r#"edit docs/guide.md; commit; git branch side; edit net/http.cc; commit
        git checkout -q side; edit docs/guide.md; commit; git checkout -q main
        git clone -q --depth 2 --no-single-branch "file://$PWD" ../clone; cd ../clone"#,
    );
    if !give_away(&repo) {
        return;
    }
    let refused = repo.run("affected origin/side");
    assert!(
        refused.status == Some(1) && refused.stderr.contains("safe.directory"),
        "{refused}"
    );
    let program = env!("CARGO_BIN_EXE_tapsel");
    let tapsel = format!("'{program}' -C net affected origin/side --no-cache");
    let by_variables = "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=safe.directory GIT_CONFIG_VALUE_0";
    repo.sh(r#"git config -f ../trust safe.directory "$PWD""#);
    for command in [
        format!("{by_variables}=$PWD {tapsel}"),
        format!("{by_variables}='*' {tapsel}"),
        format!("GIT_CONFIG_GLOBAL=$HOME/trust {tapsel}"),
        format!(r#"git -c safe.directory="$PWD" -c alias.t="!{tapsel}" t"#),
        format!("git config --global include.path trust; {tapsel}"),
        format!(r#"git config -f ../trust safe.directory "$HOME/*"; {tapsel}"#),
    ] {
        assert_eq!(
            repo.sh(&command),
            "//net:http_test\n//app:server_test\n",
            "{command}"
        );
    }
}

/// Imports a passing report that was written an hour ago, and returns whether it is stored as dirty.
fn is_stored_as_dirty(repo: &Repo) -> bool {
    let an_hour_ago = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(1);
    repo.write(
        "../report.xml",
        format!(r#"<testsuite name="s" tests="1" timestamp="{an_hour_ago}"><testcase name="x"/></testsuite>"#),
    );
    repo.sh("rm -rf .git/tapsel-store");
    repo.run("results import ../report.xml").success();
    repo.stored(&["dirty"]) == ["true"]
}

#[test]
fn a_file_written_after_a_result_is_seen_in_any_kind_of_index() {
    for setup in [
        "true",
        "git update-index --split-index",
        "git sparse-checkout set --cone --sparse-index net",
    ] {
        let repo = Repo::with(&format!(
            "{setup}; find . -name .git -prune -o -exec touch -h -t 202001010000 {{}} +"
        ));
        assert!(!is_stored_as_dirty(&repo), "{setup}");
        repo.sh("touch net/http.cc");
        assert!(is_stored_as_dirty(&repo), "{setup}");
    }
}

#[test]
fn a_lost_index_hides_no_edit() {
    let repo = Repo::with("edit net/http.cc; rm .git/index");
    assert!(repo.labels("HEAD").contains(&"//net:http_test".to_owned()));
}

#[test]
fn a_submodule_of_another_user_is_read_like_any_other() {
    let mut repo = Repo::with(
        r#"git init -q ../inner; (cd ../inner; put BUILD "sh_test(name = 't', srcs = ['t.sh'])"; files t.sh; commit)
        git submodule -q add ../inner inner; commit; edit inner/t.sh"#,
    );
    if !give_away(&repo) {
        return;
    }
    repo.variables.extend([
        ("GIT_CONFIG_COUNT", "1".into()),
        ("GIT_CONFIG_KEY_0", "safe.directory".into()),
        ("GIT_CONFIG_VALUE_0", repo.folder.to_str().unwrap().into()),
    ]);
    assert_eq!(repo.labels("HEAD"), ["//inner:t"]);
}
