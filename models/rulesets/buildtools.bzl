"""buildtools: the formatter and linter of BUILD files, built from source."""

ALIASES = ["com_github_bazelbuild_buildtools"]

def _buildifier(kind, **kwargs):
    return target(
        kind,
        labels = ["add_tables", "workspace"],
        text = ["diff_command", "exclude_patterns", "lint_mode", "lint_warnings", "mode"],
        defaults = {"buildifier": Label("//buildifier")},
        toolchains = ["go", "cc"],
        **kwargs
    )

_fix = _buildifier("_buildifier")
_test = _buildifier("_buildifier_test", test = True)

def buildifier(tags = [], **kwargs):
    _fix(tags = tags + ["manual"], **kwargs)

def buildifier_test(tags = [], **kwargs):
    if kwargs.get("no_sandbox"):
        # It reads the whole workspace from outside the sandbox.
        _test(tags = tags + ["no-sandbox", "no-cache", "external"], data = unknown("//..."), **kwargs)
    else:
        _test(tags = tags, **kwargs)
