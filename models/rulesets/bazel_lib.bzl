"""bazel-lib: rules that copy, generate and compare files."""

load("@bazel_skylib//:model.bzl", "write_file", _copy_directory = "copy_directory", _copy_file = "copy_file")

ALIASES = ["aspect_bazel_lib"]

copy_directory = _copy_directory
copy_file = _copy_file

copy_to_bin = target("_copy_to_bin", toolchains = [])
copy_to_directory = target(
    "copy_to_directory",
    text = [
        "exclude_srcs_packages",
        "exclude_srcs_patterns",
        "include_external_repositories",
        "include_srcs_packages",
        "include_srcs_patterns",
        "out",
        "replace_prefixes",
        "root_paths",
    ],
    toolchains = [],
)

bats_test = target("bats_test", test = True, toolchains = [])
directory_path = target("directory_path", labels = ["directory"], text = ["path"], toolchains = [])
output_files = target("output_files", labels = ["target"], text = ["output_group", "paths"], toolchains = [])
params_file = target("params_file", outs = ["out"], toolchains = [])
run_binary = target(
    "_run_binary",
    labels = ["tool"],
    text = ["chdir", "mnemonic", "out_dirs", "progress_message"],
    outs = ["exit_code_out", "outs", "stderr", "stdout"],
    toolchains = [],
)

def make_directory_path(name, directory, path, **kwargs):
    directory_path(name = name, directory = directory, path = path, **kwargs)
    return to_label(name)

def make_directory_paths(name, dict, **kwargs):
    # The real macro passes no other argument on, not even the tags.
    labels = []
    for directory, paths in dict.items():
        for path in paths if type(paths) == "list" else [paths]:
            labels.append(make_directory_path("%s_%d" % (name, len(labels)), directory, path, tags = []))
    return labels

def _transition(kind, **kwargs):
    return target(kind, labels = ["binary", "target_platform"], text = ["basename"], toolchains = [], **kwargs)

platform_transition_binary = _transition("platform_transition_binary")
platform_transition_filegroup = _transition("platform_transition_filegroup")
platform_transition_test = _transition("platform_transition_test", test = True)

def _as_file(value, name):
    """Returns a label for an argument that is either a label or a file's lines."""
    if type(value) != "list":
        return value
    write_file(name = name, out = name + ".txt", content = value)
    return name

expand_template_rule = target(
    "expand_template",
    labels = ["template"],
    text = ["stamp_substitutions", "substitutions"],
    outs = ["out"],
    toolchains = [],
)

def expand_template(name, template, **kwargs):
    expand_template_rule(name = name, template = _as_file(template, name + "_tmpl"), **kwargs)

_jq = target("jq_rule", labels = ["filter_file"], text = ["filter"], outs = ["out"], toolchains = [])
_yq = target("_yq_rule", text = ["expression"], outs = ["outs"], toolchains = [])

def jq(name, srcs, filter = None, out = None, **kwargs):
    if not out and type(srcs) == "list" and name + ".json" not in srcs:
        out = name + ".json"
    _jq(name = name, srcs = srcs, filter = filter, out = out, **kwargs)

def yq(name, srcs, expression = ".", outs = None, **kwargs):
    # Flags can change the default output, so it is declared only without them.
    if not outs and not kwargs.get("args"):
        outs = [name + ".yaml"]
    _yq(name = name, srcs = srcs, expression = expression, outs = outs, **kwargs)

mtree_mutate = target("mtree_mutate", labels = ["awk_script", "mtree"], text = ["package_dir", "strip_prefix"], outs = ["out"], toolchains = [])
mtree_spec = target("mtree_spec", outs = ["out"], toolchains = [])
tar_rule = target("tar", labels = ["mtree"], text = ["compress", "mode"], outs = ["out"], toolchains = [])

def tar(name, mtree = "auto", **kwargs):
    tar_rule(name = name, mtree = None if mtree == "auto" else _as_file(mtree, name + "_mtree"), **kwargs)

# Tests

_diff_test = target("_diff_test", test = True, labels = ["file1", "file2"], text = ["diff_args", "failure_message"], toolchains = [])
_assertion = target("sh_test", test = True, text = ["expected", "type"], toolchains = [])

def diff_test(name, file1, file2, size = "small", **kwargs):
    _diff_test(name = name, file1 = file1, file2 = _as_file(file2, name + ".file2"), size = size, **kwargs)

def assert_contains(name, actual, expected, size = "small", **kwargs):
    _assertion(name = name, data = [actual], expected = expected, size = size, **kwargs)

def assert_archive_contains(name, archive, expected, **kwargs):
    _assertion(name = name, data = [archive, _as_file(expected, name + "_expected")], **kwargs)

def assert_directory_contains(name, directory, expected, **kwargs):
    assert_archive_contains(name, directory, expected, **kwargs)

def assert_outputs(name, actual, expected, **kwargs):
    params_file(name = name + "_actual", data = [actual])
    diff_test(name = name, file1 = name + "_actual", file2 = expected, **kwargs)

def assert_json_matches(name, file1, file2, filter1 = ".", filter2 = ".", **kwargs):
    # Only the test gets the caller's tags.
    jq(name = name + "_jq1", srcs = [file1], filter = filter1, tags = [])
    jq(name = name + "_jq2", srcs = [file2], filter = filter2, tags = [])
    diff_test(name = name, file1 = name + "_jq1", file2 = name + "_jq2", **kwargs)

_update = target("_write_source_file", labels = ["additional_update_targets", "in_file"], toolchains = [])

def write_source_file(name, in_file = None, out_file = None, diff_test = True, additional_update_targets = [], **kwargs):
    _update(name = name, in_file = in_file, additional_update_targets = additional_update_targets)
    if not (in_file and out_file and diff_test):
        return None

    # The other arguments only word the failure message or steer the update.
    shared = propagate_common_test_rule_attributes(kwargs) | {"diff_args": kwargs.get("diff_args")}
    _diff_test(name = name + "_test", file1 = in_file, file2 = out_file, **({"size": "small"} | shared))
    return name + "_test"

def write_source_files(name, files = {}, additional_update_targets = [], **kwargs):
    single = len(files) == 1
    names = [name] if single else ["%s_%d" % (name, i) for i in range(len(files))]
    tests = [
        write_source_file(each, files[out_file], out_file, additional_update_targets = additional_update_targets if single else [], **kwargs)
        for each, out_file in zip(names, files.keys())
    ]
    if any(tests):
        native.test_suite(name = name + "_tests", tests = tests, tags = kwargs.get("tags"))
    if not single:
        _update(name = name, additional_update_targets = names + additional_update_targets)

# Helpers for macros

_COMMON = [
    "compatible_with",
    "deprecation",
    "distribs",
    "exec_compatible_with",
    "exec_properties",
    "features",
    "restricted_to",
    "tags",
    "target_compatible_with",
    "testonly",
    "toolchains",
    "visibility",
]
_COMMON_TO_TESTS = _COMMON + ["args", "env", "env_inherit", "flaky", "local", "shard_count", "size", "timeout"]

def propagate_common_rule_attributes(attrs):
    return {k: v for k, v in attrs.items() if k in _COMMON}

def propagate_common_test_rule_attributes(attrs):
    return {k: v for k, v in attrs.items() if k in _COMMON_TO_TESTS}

def default_timeout(size, timeout):
    return "short" if size == None and timeout == None else timeout

def to_label(param):
    return native.package_relative_label(param)

def file_exists(path):
    return bool(native.glob([to_label(path).name], allow_empty = True))
