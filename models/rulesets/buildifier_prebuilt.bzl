"""buildifier_prebuilt: the formatter and linter of BUILD files."""

_LABELS = ["add_tables", "config", "workspace"]
_TEXT = ["diff_command", "exclude_patterns", "lint_mode", "lint_warnings", "mode"]

buildifier = target("buildifier", labels = _LABELS, text = _TEXT, toolchains = [])

_test = target("_buildifier_test", test = True, labels = _LABELS, text = _TEXT, toolchains = [])

def buildifier_test(tags = [], **kwargs):
    if kwargs.get("no_sandbox"):
        # It reads the whole workspace from outside the sandbox.
        _test(tags = tags + ["no-sandbox", "no-cache", "external"], data = unknown("//..."), **kwargs)
    else:
        _test(tags = tags, **kwargs)
