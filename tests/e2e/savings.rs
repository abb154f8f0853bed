//! The edges and the splits that `tapsel insights` proposes.
//!
//! A saving is checked by playing the same history in a repository that has made the change.

use insta::assert_snapshot;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::repo::Repo;

const LIBRARIES: usize = 9;

/// The study of a repository that starts with `setup` and then has the `history`.
fn study(setup: &str, history: &str) -> Value {
    let repo = Repo::from(&format!("put MODULE.bazel ''\n{setup}\ncommit\n{history}"));
    repo.run("insights --format json").json()
}

fn runs(figures: &Value) -> u64 {
    figures["test_runs"].as_u64().unwrap()
}

/// Declares libraries with a test each. An edge is a user and its dependency.
fn libraries(edges: &[(usize, usize)]) -> String {
    let mut steps = String::new();
    for library in 0..LIBRARIES {
        let own = edges.iter().filter(|(user, _)| *user == library);
        let deps = own.map(|(_, dep)| format!("\"//p{dep}:lib\"")).join(", ");
        steps += &format!(
            "files p{library}/a.cc; put p{library}/BUILD 'cc_library(name = \"lib\", srcs = [\"a.cc\"], deps = [{deps}])
cc_test(name = \"test\", deps = [\":lib\"])'\n"
        );
    }
    steps
}

#[test]
fn removing_an_edge_spares_what_was_said() {
    for seed in 0..2 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut edges = Vec::new();
        for user in 1..LIBRARIES {
            edges.push((user, random.usize(..user)));
            edges.push((user, random.usize(..user)));
        }
        // Bazel refuses a cycle, but the guesses about an unsure package make them.
        if seed == 1 {
            edges.push((1, LIBRARIES - 1));
        }
        let edges = edges.into_iter().unique().collect_vec();
        let mut history = String::new();
        for _ in 0..6 {
            let [first, second] = [(); 2].map(|()| random.usize(..LIBRARIES));
            history += &format!("edit p{first}/a.cc p{second}/a.cc; commit\n");
        }
        history += "put .bazelrc 'build -c opt'; edit p0/a.cc; commit";

        let before = study(&libraries(&edges), &history);
        let proposed = before["edges_to_remove"].as_array().unwrap();
        let mut total_spared = 0;
        for &(user, dependency) in &edges {
            let mut fewer = edges.clone();
            fewer.retain(|edge| *edge != (user, dependency));
            let spared = runs(&before) - runs(&study(&libraries(&fewer), &history));
            let name = format!("//p{user}:lib -> //p{dependency}:lib");
            let said = proposed.iter().find(|edge| edge["name"] == *name);
            assert_eq!(said.map_or(0, runs), spared, "{name} with seed {seed}");
            total_spared += spared;
        }
        assert!(total_spared > 0);
    }
}

#[test]
fn only_edges_that_someone_can_remove_are_proposed() {
    let edges = |steps: &str| {
        let history = "edit base/strings.h; commit; edit base/strings.h; commit";
        let repo = Repo::with(&format!("{steps}\n{history}"));
        let study = repo.run("insights HEAD~2 --format json").json();
        let edges = study["edges_to_remove"].as_array().unwrap().iter();
        edges
            .map(|edge| format!("{} {} {}", edge["name"], runs(edge), edge["location"]))
            .join("\n")
    };
    assert_snapshot!(edges(""), @r#"
    "//net:http -> //base:strings" 4 "net/BUILD:1"
    "//app:server -> //net:http" 2 "app/BUILD:1"
    "#);

    // A macro's inner edge is in no BUILD file, an alias has nothing else, and a test that always runs is never spared.
    let with_macro = r#"put base/defs.bzl 'def checked(name):
    native.cc_library(name = name + "_lib", srcs = ["lib.cc"], deps = [":strings"])
    native.cc_library(name = name + "_main", srcs = ["main.cc"], deps = [name + "_lib"])
    native.cc_test(name = name, deps = [name + "_main"])'
        add base/BUILD 'load(":defs.bzl", "checked")
checked(name = "more")
alias(name = "text", actual = ":strings")
cc_test(name = "text_test", srcs = ["text_test.cc"], deps = [":text"])'
        swap app/BUILD 'name = "server_test",' 'name = "server_test", tags = ["always"],'
        put tapsel.toml 'always_run_tags = ["always"]'; commit"#;
    assert_snapshot!(edges(with_macro), @r#"
    "//base:more_lib -> //base:strings" 2 "base/BUILD:4"
    "//net:http -> //base:strings" 2 "net/BUILD:1"
    "#);

    let repo =
        Repo::with(r#"edit base/strings.h; commit; swap net/BUILD '"//base:strings"' ''; commit"#);
    let study = repo.run("insights --format json").json();
    let names = study["edges_to_remove"].as_array().unwrap().iter();
    assert_eq!(
        names.map(|edge| &edge["name"]).collect_vec(),
        ["//app:server -> //net:http"]
    );
}

/// Four users with a test each. Only `u0` includes `date.h`, and `u1` depends on `u0`.
const USERS: &str = r#"
put util/text.h 'int Width();'; put util/text.cc '#include "util/text.h"'
put util/date.h '#include "util/text.h"'; put util/date.cc '#include "util/date.h"'
for n in 0 1 2 3; do
  put u$n/main.cc '#include "util/text.h"'
  put u$n/BUILD 'cc_library(name = "lib", srcs = ["main.cc"], deps = ["//util"])
cc_test(name = "test", deps = [":lib"])'
done
add u0/main.cc '#include "util/date.h"'
swap u1/BUILD '"//util"' '"//util", "//u0:lib"'
"#;
const ONE_LIBRARY: &str =
    r#"put util/BUILD 'cc_library(name = "util", srcs = glob(["*.cc", "*.h"]))'"#;
const EDITS: &str = "edit util/date.cc; commit; edit util/date.h; commit; edit util/text.cc; commit
    edit util/date.cc util/text.cc; commit";

#[test]
fn splitting_a_library_spares_what_was_said() {
    let before = study(&format!("{USERS}{ONE_LIBRARY}"), EDITS);
    assert_eq!(
        before["libraries_to_split"],
        json!([{
            "name": "//util:util", "changelists": 2, "test_runs": 4, "test_seconds": null, "share": 0.25,
            "files": ["date.cc", "date.h"], "users": 4, "users_of_files": 1,
        }])
    );
    let two_libraries = r#"put util/BUILD 'cc_library(name = "util", srcs = ["text.cc", "text.h"])
cc_library(name = "date", srcs = ["date.cc", "date.h"], deps = [":util"])'
        swap u0/BUILD '"//util"' '"//util", "//util:date"'"#;
    let after = study(&format!("{USERS}{two_libraries}"), EDITS);
    assert_eq!(runs(&before) - runs(&after), 4);
    assert_eq!(after["libraries_to_split"], json!([]));
}

#[test]
fn files_that_the_rest_needs_are_not_split_off() {
    for steps in [
        // The two halves need each other.
        "add util/text.cc '#include \"util/date.h\"'",
        // Nothing shows who needs a source that has no header.
        "put util/extra.cc '#include \"util/date.h\"'",
        // Every user needs the files.
        "for n in 1 2 3; do add u$n/main.cc '#include \"util/date.h\"'; done",
    ] {
        let study = study(&format!("{USERS}{ONE_LIBRARY}\n{steps}"), EDITS);
        assert_eq!(study["libraries_to_split"], json!([]), "{steps}");
    }
}

#[test]
fn a_test_that_no_longer_uses_the_library_is_not_spared() {
    let history = format!("{EDITS}\nswap u3/BUILD '\"//util\"' ''; commit");
    let study = study(&format!("{USERS}{ONE_LIBRARY}"), &history);
    assert_eq!(runs(&study["libraries_to_split"][0]), 2);
}

#[test]
fn a_go_file_is_needed_for_the_names_that_it_declares() {
    let repo = Repo::from(
        r#"put MODULE.bazel ''
        put util/BUILD 'filegroup(name = "util", srcs = glob(["*.go"]))'
        put util/a.go 'func Width(text string) int {}'
        put util/b.go $'type Clock struct{}\n\nconst (\n\tNoon = 12\n)'
        put util/c.go 'func (clock *Clock) Tick() {}'
        for user in Width Width2 Clock Noon; do
          put $user/main.go "var _ = util.${user%2}"
          put $user/BUILD 'sh_test(name = "test", srcs = ["main.go"], data = ["//util"])'
        done
        commit; edit util/c.go; commit"#,
    );
    let study = repo.run("insights --format json").json();
    let split = &study["libraries_to_split"][0];
    assert_eq!(split["files"], json!(["b.go", "c.go"]));
    assert_eq!(split["users_of_files"], 2);
    assert_eq!(runs(split), 2);
    let text = repo.run("insights").success().to_owned();
    assert!(
        text.starts_with(
            "Moving `b.go`, `c.go` out of `//util:util` would have spared about 50.0%"
        )
    );
    let sheet = repo.run("insights --format csv").success().to_owned();
    assert!(sheet.contains("\nlibraries_to_split,//util:util,files,b.go c.go\n"));
}
