"""The programs of an npm package. rules_js writes this file only for third-party packages, which the hub stands for."""

load("@aspect_rules_js//:model.bzl", "js_binary", "js_run_binary", "js_test")

_OUTPUTS = ["exit_code_out", "out_dirs", "outs", "stderr", "stdout"]

def _with_package(declare, name, data = [], **kwargs):
    peers = npm_peers()
    if peers == None:
        unsure("there is no pnpm lock file to say what the program of an npm package needs", name, data, kwargs)
    declare(name = name, data = data + [REPOSITORY + "//:store"] + [npm_target(folder) for folder in peers or []], **kwargs)

def _run(name, data = [], **kwargs):
    _with_package(js_binary, name + "__js_binary", data, tags = ["manual"])
    js_run_binary(name = name, tool = name + "__js_binary", **kwargs)

def _unless_run(declare):
    # A program's own name may end in the suffix. Running one needs an output, which no test or binary takes.
    def macro(name, **kwargs):
        if [key for key in _OUTPUTS if key in kwargs]:
            _run(name, **kwargs)
        else:
            _with_package(declare, name, **kwargs)

    return macro

bin = by_suffix({"_binary": _unless_run(js_binary), "_path": unknown(), "_test": _unless_run(js_test), "": _run})
