"""rules_js: JavaScript programs and npm packages. The links of a hub are in generated.bzl."""

_LABELS = ["entry_point", "no_copy_to_bin", "node_toolchain", "patches", "types"]
_TEXT = ["chdir", "command", "fixed_args", "log_level", "node_options"]

js_binary = target("js_binary", labels = _LABELS, text = _TEXT, toolchains = ["node"])
js_image_layer = target("js_image_layer", labels = ["binary", "platform"], text = ["layer_groups", "root"], toolchains = ["node"])
js_info_files = target("js_info_files", toolchains = [])
js_library = target("js_library", labels = _LABELS, toolchains = [])
js_run_devserver = target("_js_run_devserver", labels = _LABELS + ["tool"], text = _TEXT, toolchains = ["node"])
js_test = target("js_test", test = True, labels = _LABELS, text = _TEXT, toolchains = ["node"])

js_run_binary = target(
    "_run_binary",
    labels = ["tool"],
    text = _TEXT + ["mnemonic", "out_dirs", "progress_message"],
    outs = ["exit_code_out", "outs", "stderr", "stdout"],
    toolchains = [],
)

npm_package = target(
    "_npm_package",
    text = [
        "exclude_srcs_packages",
        "exclude_srcs_patterns",
        "include_external_repositories",
        "include_srcs_packages",
        "include_srcs_patterns",
        "out",
        "package",
        "replace_prefixes",
        "root_paths",
        "version",
    ],
    toolchains = [],
)

_link = target("npm_link_package_store", toolchains = [])
_store = target("npm_package_store", text = ["aliases", "package", "root_package", "version"], toolchains = [])

def npm_link_package(name, src = None, deps = {}, root_package = "", auto_manual = True, tags = [], **kwargs):
    if auto_manual:
        tags = tags + ["manual"]

    # Before release 3 only the root package has a store, and other packages link to it.
    store = ".aspect_rules_js/" + name
    if src:
        _store(name = store, src = src, deps = list(deps), aliases = list(deps.values()), tags = tags, **kwargs)
    _link(name = name, src = store if src else "//%s:%s" % (root_package, store), tags = tags)

    # This only selects an output of the link, so it needs no build of its own.
    native.filegroup(name = name + "/dir", srcs = [name], tags = ["manual"])
    return ":" + name

_jq = target("jq_rule", text = ["stamp_var"], toolchains = [])

def stamped_package_json(name, stamp_var, **kwargs):
    _jq(name = name, srcs = ["package.json"], stamp_var = stamp_var, **kwargs)
