"""rules_py: Aspect's Python rules."""

def _py(kind, **kwargs):
    # `main` is left to be guessed, as it may be the end of a source's name and no label.
    return target(
        kind,
        labels = ["resolutions"],
        text = ["imports", "interpreter_options", "package_collisions", "python_version", "virtual_deps"],
        toolchains = ["python", "cc"],
        **kwargs
    )

_LAUNCHER = {"_launcher": Label("//py/private:launcher")}

py_binary = _py("py_binary", defaults = _LAUNCHER)
py_library = _py("py_library")
py_test = _py("py_test", test = True, defaults = _LAUNCHER)

_main = target("_py_pytest_main", labels = ["template"], text = ["chdir"], outs = ["out"], toolchains = [])

def py_pytest_main(name, py_library = py_library, deps = [], data = [], testonly = True, tags = [], visibility = None, **kwargs):
    # Releases agree on the file's name only in this case.
    out = name + ".py" if name.startswith("__") and name.endswith("__") else None
    _main(name = name + "_template", out = out, tags = tags, visibility = visibility, **kwargs)
    deps = deps + [Label("//py/private/pytest_shard")]
    py_library(name = name, srcs = [out or name + "_template"], deps = deps, data = data, testonly = testonly, tags = tags, visibility = visibility)
