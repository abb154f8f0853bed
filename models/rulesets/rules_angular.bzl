"""rules_angular: TypeScript projects that the Angular compiler builds, packages, and projects of the Angular CLI."""

load("@aspect_rules_js//:model.bzl", "js_run_binary", "js_run_devserver", "js_test", "npm_package")
load("@aspect_rules_ts//:model.bzl", _ts_project = "ts_project")

_WORKER = Label("//src/worker")

_config = target("ng_project_config", labels = ["tsconfig"], text = ["angular_compiler_options"], toolchains = ["node"])

def ts_project(name, **kwargs):
    _ts_project(name = name, tsc_worker = _WORKER, **kwargs)

def ng_project(name, srcs, assets = [], tsconfig = None, angular_compiler_options = {}, **kwargs):
    config = name + "_ng_project_tsconfig"
    _config(name = config, tsconfig = tsconfig, angular_compiler_options = angular_compiler_options)
    ts_project(name = name, srcs = srcs + assets, tsconfig = config, **kwargs)

text_replace = target(
    "text_replace",
    text = ["substitutions"],
    defaults = {"_text_replace": Label("//src/ng_package/text_replace:bin")},
    toolchains = ["node"],
)

_package = target(
    "angular_package_format",
    labels = ["license", "license_banner", "readme_md", "rollup_runtime_deps"],
    text = ["externals", "package", "side_effect_entry_points"],
    defaults = {"_ng_packager": Label("//src/ng_package:bin")},
    toolchains = ["node"],
)

def ng_package(name, nested_packages = [], substitutions = {}, replace_prefixes = {}, data = [], tags = [], **kwargs):
    # Only the package itself gets the caller's tags.
    _package(name = name + "_apf", tags = [], **kwargs)
    text_replace(name = name + "_apf_substituted", srcs = [name + "_apf"], substitutions = substitutions, tags = [])
    npm_package(name = name, srcs = [name + "_apf_substituted"] + nested_packages + data, replace_prefixes = replace_prefixes, tags = tags)

def ng_examples_db(name, srcs, path, out, data = []):
    js_run_binary(name = name, srcs = srcs + data, outs = [out], args = [path], tool = Label("//src/ng_examples_db:bin"))

_jq = target("jq_rule", toolchains = [])

def ng_config(name, **kwargs):
    for config in ["angular", "tsconfig"]:
        _jq(name = config, srcs = [config + ".json"], tags = [])
    native.filegroup(name = name, srcs = ["angular", "tsconfig"], **kwargs)

def _cli_inputs(node_modules, ng_config, tsconfig):
    return [ng_config, tsconfig] + ["%s/%s" % (node_modules, package) for package in ["@angular", "rxjs", "tslib"]]

def ng_application(name, node_modules, ng_config, project_name = None, args = [], serve_args = [], srcs = [], deps = [], **kwargs):
    srcs = srcs or native.glob(["src/**/*"], exclude = ["src/**/*.spec.ts", "src/test.ts"])
    inputs = srcs + deps + _cli_inputs(node_modules, ng_config, "tsconfig.app.json")
    args = [project_name or name] + args
    js_run_binary(name = name, srcs = inputs, args = args, **kwargs)
    js_run_devserver(name = name + ".serve", data = inputs, args = args + serve_args, tags = [])

def ng_test(name, node_modules, ng_config, project_name = None, args = [], srcs = [], deps = [], **kwargs):
    inputs = (srcs or native.glob(["src/**/*"])) + deps + _cli_inputs(node_modules, ng_config, "tsconfig.spec.json")
    js_test(name = name, data = inputs, args = [project_name or ""] + args, **kwargs)
