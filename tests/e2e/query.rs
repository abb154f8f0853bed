//! `tapsel query`. tests/bazel/query.rs holds its answers against Bazel's.

use insta::assert_snapshot;

use crate::repo::Repo;

/// The labels that a query gives with no warning, with a space between them.
#[track_caller]
fn answer(repo: &Repo, query: &str) -> String {
    let outcome = repo.finish(repo.tapsel("query").arg(query));
    assert_eq!(outcome.stderr, "", "{query}");
    outcome.success().trim_end().replace('\n', " ")
}

/// The first line of the error that a query gives.
#[track_caller]
fn error(repo: &Repo, query: &str) -> String {
    let outcome = repo.finish(repo.tapsel("query --").arg(query));
    assert_ne!(outcome.status, Some(0), "{query}");
    assert_eq!(outcome.stdout, "", "{query}");
    outcome.stderr.lines().next().unwrap().to_owned()
}

const UNSURE: &str = r#"put gen/BUILD 'load("@mystery//:defs.bzl", "things")
things(name = "x", deps = ["//net:http"])
cc_test(name = "known_test")'"#;

#[test]
fn functions_and_operators() {
    let repo = Repo::with(
        r#"add app/BUILD 'genrule(name = "push", srcs = [":server"], outs = ["push.sh"], tags = ["manual", "deploy"])
test_suite(name = "suite", tests = [":smoke", "//net:http_test"])'"#,
    );
    for (query, expected) in [
        ("//net/...", "//net:http //net:http_test"),
        (
            "deps(//net:http, 1)",
            "//base:strings //net:http //net:http.cc",
        ),
        (
            "deps(//base:strings)",
            "//base:strings //base:strings.cc //base:strings.h",
        ),
        (
            "rdeps(//net/..., //base:strings)",
            "//base:strings //net:http //net:http_test",
        ),
        (
            "rdeps(//app:push, //base:strings, 1)",
            "//base:strings //net:http",
        ),
        ("rdeps(//base:all, //net:http)", ""),
        (
            "allrdeps(//app:server, 1)",
            "//app:push //app:server //app:server_test",
        ),
        (
            "allpaths(//app:push, //net:http)",
            "//app:push //app:server //net:http",
        ),
        (
            "somepath(//app:suite, //base:strings)",
            "//app:suite //net:http_test //net:http //base:strings",
        ),
        ("somepath(//base:strings, //net:http)", ""),
        (
            "kind('^gen', //app:push + //app:push.sh + //app:server)",
            "//app:push //app:push.sh",
        ),
        (
            "kind('source file', //net:*)",
            "//net:BUILD //net:http.cc //net:http_test.cc",
        ),
        ("filter(':s.*r$', //...)", "//app:server"),
        (r"attr(tags, '^\[deploy, manual\]$', //...)", "//app:push"),
        ("attr(name, '^http$', //net:*)", "//net:http"),
        ("attr(size, medium, //net:*)", "//net:http_test"),
        (
            "tests(//app:suite + //app:server)",
            "//app:smoke //net:http_test",
        ),
        (
            "kind(rule, siblings(//net:http.cc))",
            "//net:http //net:http_test",
        ),
        ("same_pkg_direct_rdeps(//net:http)", "//net:http_test"),
        ("some(//net:all)", "//net:http"),
        (
            "set(//net:http //app:push) + set()",
            "//app:push //net:http",
        ),
        (
            "let v = //net:all in let w = tests($v) in $v - $w",
            "//net:http",
        ),
        (
            "let v = //net:all in (let v = //app:push in $v) + tests($v)",
            "//app:push //net:http_test",
        ),
        (
            "//net:all union //base:all intersect tests(//...) except //net:all",
            "//base:strings_test",
        ),
        (
            "//net:all + (//base:all ^ tests(//...))",
            "//base:strings_test //net:http //net:http_test",
        ),
    ] {
        assert_eq!(answer(&repo, query), expected, "{query}");
    }
}

#[test]
fn outputs() {
    let repo = Repo::with("");
    let show = |output: &str| repo.show(&format!("query 'deps(//net:http, 1)' --output {output}"));
    assert_snapshot!(["label_kind", "package", "graph"].map(show).concat(), @r#"
    exit 0
    --- stdout
    cc_library rule //base:strings
    cc_library rule //net:http
    source file //net:http.cc
    exit 0
    --- stdout
    base
    net
    exit 0
    --- stdout
    digraph {
        0 [ label = "//base:strings" ]
        1 [ label = "//net:http" ]
        2 [ label = "//net:http.cc" ]
        1 -> 0 [ ]
        1 -> 2 [ ]
    }
    "#);
}

#[test]
fn a_path_stands_for_its_file() {
    let mut repo = Repo::with(
        r#"files net/certs/a.pem net/notes.md; add net/BUILD 'filegroup(name = "tls", srcs = ["certs"])'"#,
    );
    let users = "//app:fixtures/deep/b.json //app:smoke";
    assert_eq!(
        answer(&repo, "rdeps(//..., app/fixtures/deep/b.json)"),
        users
    );
    assert_eq!(
        answer(&repo, "rdeps(//..., net/certs/a.pem)"),
        "//net:certs //net:tls"
    );
    assert_eq!(answer(&repo, "rdeps(//..., net/notes.md)"), "");
    let absolute = repo.folder.join("net/http.cc");
    assert_eq!(
        answer(&repo, &format!("'{}'", absolute.display())),
        "//net:http.cc"
    );

    repo.folder.push("net");
    let relative = "./http.cc + ../base/strings.h + :tls + http";
    assert_eq!(
        answer(&repo, relative),
        "//base:strings.h //net:http //net:http.cc //net:tls"
    );
    assert!(error(&repo, "../../x").ends_with("../../x is outside the repository"));
}

#[test]
fn a_file_that_defines_targets_has_no_users_and_gets_a_warning() {
    let repo = Repo::with("custom_rule; put BUILD ''");
    for path in ["rules/defs.bzl", "net/BUILD", "MODULE.bazel"] {
        let outcome = repo.run(&format!("query 'rdeps(//..., {path})'"));
        assert_eq!(outcome.success(), "");
        assert!(
            outcome.stderr.contains("tapsel affected --files"),
            "{outcome}"
        );
    }
    assert_eq!(answer(&repo, "rdeps(//..., //rules:*)"), "");
}

#[test]
fn any_revision_and_any_cache_give_their_own_answer() {
    let repo = Repo::with(r#"add net/BUILD 'cc_library(name = "a", deps = ["//base:strings"])'"#);
    assert_eq!(
        repo.run("query //net:all HEAD").success(),
        "//net:http\n//net:http_test\n"
    );
    // The new target has a later id than `http` in a patch, and an earlier one in a snapshot.
    let query = "query 'somepath(//net:all, //base:strings.h)'";
    let path = "//net:a\n//base:strings\n//base:strings.h\n";
    assert_eq!(repo.run(query).success(), path);
    repo.sh("commit");
    assert_eq!(repo.run(&format!("{query} --no-cache")).success(), path);
}

#[test]
fn a_generated_file_depends_directly_on_the_groups_of_its_visibility() {
    let repo = Repo::with(
        r#"put g/BUILD 'package_group(name = "friends")
genrule(name = "make", outs = ["out"], visibility = [":friends"])'"#,
    );
    assert_eq!(
        answer(&repo, "deps(//g:out, 1)"),
        "//g:friends //g:make //g:out"
    );
}

#[test]
fn flags_and_toolchain_resolution_are_no_edges() {
    let repo = Repo::with(
        r#"put tools/BUILD 'toolchain_type(name = "type")
toolchain(name = "cc", toolchain = "//base:strings", toolchain_type = ":type")
sh_binary(name = "wrapper")'
add MODULE.bazel 'register_toolchains("//tools:cc")'; add .bazelrc 'test --run_under=//tools:wrapper'"#,
    );
    let query = "allrdeps(//tools:cc + //tools:wrapper)";
    assert_eq!(answer(&repo, query), "//tools:cc //tools:wrapper");
}

#[test]
fn an_answer_that_crosses_an_unsure_package_says_so() {
    let repo = Repo::with(UNSURE);
    assert_snapshot!(repo.show("query 'rdeps(//gen/..., //net:http)'"), @r"
    exit 0
    --- stdout
    //gen:all
    //net:http
    --- stderr
    warning: the answer has 2 targets that may not belong in it
    warning: the answer crosses //gen, which is unsure: gen/BUILD:2 calls things from @mystery//:defs.bzl, which has no model
    ");
    // Neither side surely holds the unknown targets, so they stay.
    let outcome = repo.run("query '//gen:all except kind(test, //gen:all)'");
    assert_eq!(outcome.success(), "//gen:all\n");
    assert!(
        outcome.stderr.contains("//gen, which is unsure"),
        "{outcome}"
    );
    assert_eq!(repo.run("query //gen:x").success(), "//gen:all\n");

    assert_eq!(
        answer(&repo, "//... except //gen:all except //app/... - //base:*"),
        "//net:http //net:http_test"
    );
    assert_eq!(
        answer(&repo, "rdeps(//..., //app:server)"),
        "//app:server //app:server_test"
    );
}

#[test]
fn other_repositories_are_known_by_the_labels_that_are_used() {
    let repo = Repo::with("http_uses @zlib//:z");
    assert_eq!(
        answer(&repo, "rdeps(//..., @zlib//:z, 1)"),
        "//net:http @zlib//:z"
    );
    assert_snapshot!(repo.show("query 'kind(library, deps(//net:http))' --output label_kind"), @r"
    exit 0
    --- stdout
    cc_library rule //base:strings
    cc_library rule //net:http
    unknown target @zlib//:z
    --- stderr
    warning: the answer has 1 target that may not belong in it
    warning: tapsel does not know the kind, attributes or dependencies of @zlib//:z
    ");
    assert!(error(&repo, "@zlib//...").contains("cannot list the targets of @zlib"));
    assert!(error(&repo, "@zlib//:typo").contains("no target uses @zlib//:typo"));
    assert!(error(&repo, "siblings(@zlib//:z)").contains("cannot see the package of @zlib//:z"));
}

#[test]
fn errors_point_at_their_column() {
    let repo = Repo::with("");
    assert_snapshot!(repo.show("query 'rdeps(//..., //net:htp)'"), @r"
    exit 1
    --- stderr
    error: column 14 of the query: there is no target //net:htp
      |
    1 | rdeps(//..., //net:htp)
      |              ^^^^^^^^^
    hint: did you mean //net:http?
    ");
    assert_snapshot!(repo.show("query 'rdeps(//net:http)'"), @r"
    exit 2
    --- stderr
    error: column 17 of the query: expected `,`, but found `)`
      |
    1 | rdeps(//net:http)
      |                 ^
    hint: write rdeps(UNIVERSE, TARGETS[, DEPTH])
    ");
    let errors = [
        "",
        "deps(//net:http",
        "deps(//net:http, -1)",
        "deps(//net:http, 99999999999)",
        "//net:http //app:server",
        "'é' + 'open",
        "//net:http +\n  $v",
        "filter(a|b, //...)",
        "filter('(', //...)",
        "filter('^(?!a)', //...)",
        "let 1 = //... in $1",
        "set(//net:http, //app:server)",
        "dep(//net:http)",
        "labels(srcs, //net:http)",
        "attr(srcs, http, //...)",
        "//nett/...",
        "//nett:all",
        "//net::http",
        "docs/guide.md",
        "some(set())",
    ];
    assert_snapshot!(errors.map(|query| error(&repo, query)).join("\n"), @r"
    error: column 1 of the query: expected a pattern or a function, but the query ends
    error: column 16 of the query: expected `)`, but the query ends
    error: column 18 of the query: expected a whole number, but found `-`
    error: column 18 of the query: expected a whole number, but found `99999999999`
    error: column 12 of the query: expected an operator or the end, but found `//app:server`
    error: column 7 of the query: this quote is never closed
    error: line 2, column 3 of the query: no `let` binds `v`
    error: column 9 of the query: `|` cannot stand outside quotes
    error: column 8 of the query: tapsel cannot use this regular expression: unclosed group
    error: column 8 of the query: tapsel cannot use this regular expression: look-around, including look-ahead and look-behind, is not supported
    error: column 5 of the query: `1` cannot be a variable's name
    error: column 15 of the query: expected a pattern or `)`, but found `,`
    error: column 1 of the query: there is no function `dep`
    error: column 1 of the query: tapsel cannot answer `labels`, since it does not keep which attribute an edge comes from
    error: column 6 of the query: tapsel does not keep the attribute `srcs`
    error: column 1 of the query: there is no package at or below //nett
    error: column 1 of the query: there is no package //nett
    error: column 1 of the query: `//net::http` is not a target pattern
    error: column 1 of the query: no package has a file or a target at `docs/guide.md`
    error: column 1 of the query: `some` is given no target
    ");
}

#[test]
fn nesting_is_bounded_and_a_chain_is_not() {
    let repo = Repo::with("");
    let nested = |depth: usize| "tests(".repeat(depth) + "//net:all" + &")".repeat(depth);
    assert_eq!(answer(&repo, &nested(99)), "//net:http_test");
    for query in [nested(100), "(".repeat(100_000), "let v = ".repeat(10_000)] {
        assert!(error(&repo, &query).ends_with("over 100 deep, which is tapsel's limit"));
    }
    assert_eq!(
        answer(&repo, &["//net:http"; 9_000].join("+")),
        "//net:http"
    );
}
