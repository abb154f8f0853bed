//! Holds the table of flags against Bazel.

use std::process::Command;

use prost::Message;
use tapsel::internals::{FlagKind, FlagTable, Syntax, ValueType};

use crate::workspace::{Workspace, write};

/// The output of `bazel help flags-as-proto`.
#[derive(Message)]
struct FlagCollection {
    #[prost(message, repeated, tag = "1")]
    flags: Vec<FlagInfo>,
}

#[derive(Message)]
struct FlagInfo {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(bool, tag = "2")]
    has_negative_flag: bool,
    #[prost(string, repeated, tag = "4")]
    commands: Vec<String>,
    #[prost(bool, tag = "10")]
    requires_value: bool,
}

impl FlagInfo {
    fn is_for(&self, command: &str) -> bool {
        self.commands.iter().any(|own| own == command)
    }
}

/// A test that needs no toolchain, and so reads no language's flags.
const RULE: &str = "
def _impl(ctx):
    script = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.write(script, '#!/bin/sh', is_executable = True)
    return [DefaultInfo(executable = script)]

plain_test = rule(_impl, test = True)
";

fn listed_flags(workspace: &Workspace) -> Vec<FlagInfo> {
    let path = workspace.outside.path().join("flags");
    write(
        &path,
        &workspace.bazel(&["help", "flags-as-proto"]).exits(0).stdout,
    );
    let decoded = Command::new("base64").arg("-d").arg(path).output().unwrap();
    FlagCollection::decode(&decoded.stdout[..]).unwrap().flags
}

/// Values that tapsel takes a flag of this type to accept.
fn sample_values(value_type: &ValueType) -> Vec<&str> {
    match value_type {
        ValueType::Boolean => vec!["t", "N", "0", "yes"],
        ValueType::Text => vec!["", "text"],
        ValueType::Count => vec!["0", "1000000000", "3"],
        ValueType::Threads => vec!["auto", "1"],
        ValueType::Duration => vec!["0s", "2m", "1h"],
        ValueType::Assignment => vec!["a=", "a=b=c"],
        ValueType::Label => vec!["//t:absent"],
        ValueType::OneOf(words) => words.iter().map(String::as_str).collect(),
    }
}

#[test]
#[ignore = "needs Bazel"]
fn the_table_of_flags_agrees_with_bazel() {
    let workspace = Workspace::with(&[
        ("t/defs.bzl", RULE),
        (
            "t/BUILD",
            "load(':defs.bzl', 'plain_test')\nplain_test(name = 't')",
        ),
    ]);
    let table = FlagTable::get();
    let listed = listed_flags(&workspace);
    for flag in &listed {
        let syntax = match (flag.requires_value, flag.has_negative_flag) {
            (true, _) => Syntax::Value,
            (false, true) => Syntax::Boolean,
            (false, false) => Syntax::Expansion,
        };
        if flag.is_for("test") || flag.is_for("startup") {
            assert_eq!(
                table.syntax.get(&*flag.name),
                Some(&syntax),
                "{}",
                flag.name
            );
        }
    }

    let mut harmless = Vec::new();
    let mut of_languages = Vec::new();
    for (name, narrow) in &table.narrow {
        let flag = listed.iter().find(|flag| flag.name == *name).expect(name);
        assert!(flag.is_for("test"), "{name}");
        assert_eq!(flag.is_for("build"), !narrow.is_only_for_tests, "{name}");
        for value in sample_values(&narrow.value_type) {
            assert!(narrow.value_type.accepts(value), "{name}={value}");
            match narrow.kind {
                FlagKind::Harmless => harmless.push(format!("--{name}={value}")),
                _ => of_languages.push(format!("--{name}={value}")),
            }
        }
    }

    // Bazel accepts every value, and finds that the test need not run again.
    workspace.bazel(&["test", "//t"]).exits(0);
    for flags in [of_languages, harmless] {
        let mut arguments = vec!["test", "//t"];
        arguments.extend(flags.iter().map(String::as_str));
        arguments.extend(["--test_summary=short", "--color=no", "--curses=no"]);
        let run = workspace.bazel(&arguments).exits(0);
        assert!(run.stdout.contains("(cached)"), "{}", run.stdout);
    }
}
