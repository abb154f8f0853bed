//! `--platform`, held against the sources that Bazel gives each test on that platform.

use std::collections::BTreeSet;

use crate::analysis::Analysis;
use crate::workspace::{Workspace, is_bazel_9};

const RULES: &str = r#"
def _files(ctx):
    files = ctx.files.srcs + ctx.files.for_mac + ctx.files.for_router
    for toolchain in ctx.attr.toolchain_types:
        files += ctx.toolchains[toolchain].files
    return files

def _lib(ctx):
    return [DefaultInfo(files = depset(_files(ctx)))]

def _test(ctx):
    script = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.run_shell(inputs = _files(ctx), outputs = [script], command = "true")
    return [DefaultInfo(executable = script)]

_KEY = "//command_line_option:platforms"

def _to(platform):
    return transition(implementation = lambda *_: {_KEY: [platform]}, inputs = [], outputs = [_KEY])

def _attrs(for_mac = "target", for_router = "target", types = []):
    return {
        "srcs": attr.label_list(allow_files = True),
        "for_mac": attr.label_list(cfg = for_mac),
        "for_router": attr.label_list(cfg = for_router),
        "toolchain_types": attr.string_list(default = types),
    }

check_test = rule(_test, test = True, attrs = _attrs())
to_mac = rule(_lib, attrs = _attrs(for_mac = _to("//p:mac")))
to_router = rule(_lib, attrs = _attrs(for_router = _to("//p:router")))
on_mac = rule(_lib, cfg = _to("//p:mac"), attrs = _attrs())
compiled = rule(_lib, attrs = _attrs(types = ["//p:type"]), toolchains = ["//p:type"])
compiler = rule(lambda ctx: [platform_common.ToolchainInfo(files = ctx.files.srcs)], attrs = _attrs())
"#;

const PLATFORMS: &str = r#"
load("//defs:defs.bzl", "compiler")
package(default_visibility = ["//visibility:public"])
constraint_setting(name = "libc", default_constraint_value = ":glibc")
constraint_value(name = "glibc", constraint_setting = ":libc")
constraint_value(name = "musl", constraint_setting = ":libc")
platform(name = "linux", constraint_values = ["@platforms//os:linux", "@platforms//cpu:x86_64"])
platform(name = "mac", parents = [":linux"], constraint_values = ["@platforms//os:macos"])
platform(name = "router", parents = [":linux"], constraint_values = [":musl", "@platforms//cpu:arm64"])
config_setting(name = "linux_arm", constraint_values = ["@platforms//os:linux", "@platforms//cpu:aarch64"])
alias(name = "small", actual = ":musl")
toolchain_type(name = "type")
compiler(name = "musl_impl", srcs = ["musl.txt"])
compiler(name = "plain_impl")
toolchain(name = "for_musl", toolchain = ":musl_impl", toolchain_type = ":type", target_compatible_with = [":small"])
toolchain(name = "plain", toolchain = ":plain_impl", toolchain_type = ":type")
"#;

const TESTS: &str = r#"
load("//defs:defs.bzl", "check_test", "compiled", "on_mac", "to_mac", "to_router")
filegroup(name = "system", srcs = select({"@platforms//os:osx": ["mac.txt"], "//conditions:default": ["other.txt"]}))
filegroup(name = "libc", srcs = select({"//p:glibc": ["glibc.txt"], "//p:small": []}))
filegroup(name = "board", srcs = select({"//p:linux_arm": ["arm.txt"], "//conditions:default": []}))
check_test(name = "branches", srcs = [":system", ":libc", ":board", "all.txt"])

to_mac(name = "outgoing", for_mac = [":system"])
on_mac(name = "incoming", srcs = [":system"], target_compatible_with = ["@platforms//os:macos"])
check_test(name = "outgoing_test", srcs = [":outgoing"])
check_test(name = "incoming_test", srcs = [":incoming"])

compiled(name = "image")
to_router(name = "router_image", for_router = [":image"])
check_test(name = "image_test", srcs = [":image"])
check_test(name = "router_test", srcs = [":router_image"])

genrule(name = "mac_only", outs = ["mac_only.out"], cmd = "", target_compatible_with = ["@platforms//os:macos"])
alias(name = "via_alias", actual = ":mac_only")
filegroup(name = "never", target_compatible_with = ["@platforms//:incompatible"])
check_test(name = "via_file_test", srcs = ["mac_only.out", "all.txt"])
check_test(name = "via_alias_test", srcs = [":via_alias", "all.txt"])
check_test(name = "via_default_test", srcs = ["all.txt"] + select({"//p:musl": [], "//conditions:default": [":never"]}))
check_test(name = "never_test", srcs = [":never", "all.txt"])
check_test(
    name = "not_on_mac_test",
    srcs = ["all.txt"],
    target_compatible_with = select({"@platforms//os:macos": ["@platforms//:incompatible"], "//conditions:default": []}),
)
"#;

const SOURCES: [&str; 6] = [
    "p/musl.txt",
    "t/all.txt",
    "t/arm.txt",
    "t/glibc.txt",
    "t/mac.txt",
    "t/other.txt",
];

#[test]
#[ignore = "needs Bazel"]
fn a_platform_selects_the_tests_that_read_a_file_there() {
    let workspace = Workspace::with(&SOURCES.map(|path| (path, "")));
    workspace.write(&[
        ("defs/BUILD", ""),
        ("defs/defs.bzl", RULES),
        ("p/BUILD", PLATFORMS),
        ("t/BUILD", TESTS),
        (
            ".bazelrc",
            "build --extra_toolchains=//p:plain,//p:for_musl",
        ),
    ]);
    let module = std::fs::read_to_string(workspace.root.join("MODULE.bazel")).unwrap();
    workspace.write(&[(
        "MODULE.bazel",
        &(module + "bazel_dep(name = 'platforms', version = '1.0.0')"),
    )]);
    workspace.commit();

    for platform in ["//p:linux", "//p:mac", "//p:router"] {
        let mut flags = vec![format!("--platforms={platform}")];
        // Bazel 9 analyses a test only if some execution platform can run it.
        if is_bazel_9() {
            flags.push(format!("--extra_execution_platforms={platform}"));
        }
        let analysis = Analysis::of(&workspace, &flags);
        assert!(analysis.broken.is_empty(), "{:?}", analysis.errors);
        assert!(analysis.skipped.contains("//t:never_test"));
        for source in SOURCES {
            let mut readers = BTreeSet::new();
            for (test, inputs) in &analysis.tests {
                if inputs.sources.iter().any(|path| path.ends_with(source)) {
                    readers.insert(test.as_str());
                }
            }
            let run = workspace.tapsel(&["affected", "--files", source, "--platform", platform]);
            let selected = BTreeSet::from_iter(run.sorted_lines());
            let context = format!("{source} on {platform}: {selected:?}, {readers:?}");
            assert!(selected.is_superset(&readers), "{context}");
            for extra in selected.difference(&readers) {
                // Every branch counts below a transition.
                let is_expected = matches!(*extra, "//t:outgoing_test" | "//t:incoming_test");
                assert!(
                    is_expected && !analysis.skipped.contains(*extra),
                    "{context}"
                );
            }
        }
    }
}
