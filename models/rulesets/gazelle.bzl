"""Gazelle: the BUILD file generator."""

load("@rules_go//:model.bzl", "go_test")

ALIASES = ["bazel_gazelle"]

DEFAULT_LANGUAGES = [Label("//language/proto"), Label("//language/go")]

gazelle_binary = target("gazelle_binary", labels = ["languages"], toolchains = ["go", "cc"])

def _runner(kind):
    return target(
        kind,
        labels = ["gazelle", "workspace"],
        text = ["build_tags", "command", "external", "extra_args", "mode", "prefix"],
        toolchains = ["go", "cc"],
    )

_gazelle_runner = _runner("_gazelle_runner")
_gazelle_test_runner = _runner("_gazelle_test_runner")

def gazelle(name, **kwargs):
    _gazelle_runner(name = name + "-runner", **kwargs)
    native.sh_binary(name = name, srcs = [name + "-runner"], data = kwargs.get("data"), tags = ["manual"])

def gazelle_test(name, size = None, timeout = None, tags = [], **kwargs):
    _gazelle_test_runner(name = name + "-runner", **kwargs)
    native.sh_test(
        name = name,
        srcs = [name + "-runner"],
        data = unknown(kwargs.get("data"), "//..."),
        size = size,
        timeout = timeout,
        # It reads the whole workspace from outside the sandbox.
        tags = tags + ["no-sandbox", "no-cache", "external"],
    )

def gazelle_generation_test(name, gazelle_binary, test_data, **kwargs):
    go_test(name = name, data = test_data + [gazelle_binary], embed = [Label("//internal/generationtest")], **kwargs)
