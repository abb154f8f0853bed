"""rules_python: the Python rules, wheels and lock files."""

_PYTHON = ["python", "cc"]

py_binary = native.py_binary
py_library = native.py_library
py_runtime = native.py_runtime
py_test = native.py_test

current_py_toolchain = target("current_py_toolchain", toolchains = _PYTHON)
py_cc_toolchain = target("py_cc_toolchain", labels = ["headers", "libs"], toolchains = [])
py_import = target("py_import", toolchains = [])
py_package = target("py_package", text = ["packages"], toolchains = [])
py_proto_library = target("py_proto_library", defaults = {"_runtime": Label("//python:proto")}, toolchains = _PYTHON + ["proto"])
py_runtime_pair = target("py_runtime_pair", labels = ["py2_runtime", "py3_runtime"], toolchains = [])
whl_filegroup = target("whl_filegroup", labels = ["whl"], text = ["pattern"], toolchains = _PYTHON)

py_wheel_rule = target(
    "py_wheel",
    labels = ["data_files", "description_file", "extra_distinfo_files", "extra_requires_files", "requires_file"],
    text = ["console_scripts", "distribution", "entry_points", "license", "requires", "strip_path_prefixes"],
    toolchains = _PYTHON,
)
py_wheel_dist = target("py_wheel_dist", labels = ["wheel"], text = ["out"], toolchains = _PYTHON)

def py_wheel(name, dist_folder = None, **kwargs):
    py_wheel_rule(name = name, **kwargs)
    py_wheel_dist(name = name + ".dist", wheel = name, out = dist_folder, tags = ["manual"])

_extension = target("py_extension_wrapper", toolchains = _PYTHON)

def py_extension(name, tags = None, visibility = None, **kwargs):
    native.cc_library(name = "_%s_impl" % name, tags = ["manual"], **kwargs)
    native.cc_shared_library(name = "_%s_csl" % name, deps = ["_%s_impl" % name], tags = ["manual"])
    _extension(name = name, src = "_%s_csl" % name, tags = tags, visibility = visibility)

_script = target("py_console_script_gen", labels = ["entry_points_txt"], text = ["script"], outs = ["out"], toolchains = _PYTHON)

def py_console_script_binary(name, pkg, entry_points_txt = None, script = None, binary_rule = py_binary, deps = [], **kwargs):
    main = kwargs.pop("main", None) or "rules_python_entry_point_%s.py" % name
    _script(name = "_%s_gen" % name, entry_points_txt = entry_points_txt, script = script, out = main)
    binary_rule(name = name, srcs = [main], main = main, deps = [pkg] + deps, **kwargs)

def compile_pip_requirements(name, requirements_txt = None, data = [], **kwargs):
    locked = requirements_txt or name + ".txt"

    # The caller's tags go to the test and the updater, and not to this target.
    native.filegroup(name = name, srcs = data + [locked], tags = [])
    if "manual" not in (kwargs.get("tags") or []):
        unsure("the test of compile_pip_requirements is NAME_test or NAME.test, by release", locked, data, kwargs)

_lock = target("_lock", labels = ["build_constraints", "constraints", "existing_output"], toolchains = _PYTHON)

def lock(name, out, tags = [], **kwargs):
    _lock(name = name, existing_output = native.glob([out], allow_empty = True), tags = tags + ["manual"], **kwargs)

sphinx_docs_library = target("sphinx_docs_library", text = ["prefix", "strip_prefix"], toolchains = [])
