"""Angular's dev-infra: bundles of specs, servers, and tests of dependencies, API goldens and whole projects."""

load("@aspect_rules_esbuild//:model.bzl", "esbuild")
load("@aspect_rules_js//:model.bzl", "js_binary", "js_test")

strict_deps_test = target(
    "_strict_deps_test",
    test = True,
    labels = ["tsconfig"],
    defaults = {"_bin": Label("//bazel/ts_project/strict_deps:bin")},
    toolchains = ["node"],
)

_entry_point = target("spec_entrypoint", labels = ["bootstrap"], toolchains = [])
_bundle = target("_filter_runfiles", labels = ["bundle"], toolchains = [])

def spec_bundle(name, deps, srcs = [], bootstrap = [], testonly = True, tags = None, visibility = None, **kwargs):
    entry_point = name + "_entrypoint"
    _entry_point(name = entry_point, deps = deps, bootstrap = bootstrap, tags = [])
    esbuild(name = "_%s_bundle" % name, srcs = srcs + deps, entry_point = entry_point, output = name + ".spec.js", **kwargs)
    _bundle(name = name, bundle = "_%s_bundle" % name, testonly = testonly, tags = tags, visibility = visibility)

_launcher = target(
    "http_server_rule",
    text = ["additional_root_paths", "environment_variables"],
    outputs = ["%{name}.sh"],
    defaults = {"_server_bin": Label("//bazel/http-server:server")},
    toolchains = ["node"],
)

def http_server(name, port = 4200, tags = [], testonly = False, **kwargs):
    _launcher(name = name + "_launcher", **kwargs)
    native.sh_binary(name = name, data = [name + "_launcher"], args = [str(port)], tags = tags, testonly = testonly)

_config = target(
    "_integration_test_config",
    labels = ["npm_packages", "tool_mappings"],
    text = ["commands", "environment", "working_dir"],
    toolchains = [],
)

_CONFIG_ATTRIBUTES = ["commands", "data", "environment", "npm_packages", "srcs", "tool_mappings", "toolchains", "working_dir"]

def integration_test(name, **kwargs):
    _config(name = name + "_config", **{key: kwargs.pop(key) for key in _CONFIG_ATTRIBUTES if key in kwargs})
    js_test(name = name, data = [name + "_config", Label("//bazel/integration/test_runner")], **kwargs)

def api_golden_test_npm_package(name, golden_dir, npm_package, data = [], strip_export_pattern = "", types = {}, tags = [], **kwargs):
    kwargs["data"] = data + list(types) + [Label("//bazel/api-golden")]
    kwargs["args"] = [golden_dir, npm_package, strip_export_pattern, str(types)]
    js_test(name = name, tags = tags + ["api_guard"], **kwargs)
    js_binary(name = name + ".accept", tags = tags + ["api_guard"], **kwargs)

def api_golden_test(name, golden, entry_point, **kwargs):
    api_golden_test_npm_package(name = name, golden_dir = golden, npm_package = entry_point, **kwargs)

def validate_ts_version_matching(**files):
    js_test(name = "validate_ts_version_match", data = files.values(), entry_point = Label("//bazel/validation:verify-typescript"))
