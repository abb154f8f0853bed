"""rules_buf: lint and compatibility tests for .proto files."""

def _buf(kind):
    return target(
        kind,
        test = True,
        labels = ["against", "config", "targets"],
        text = ["error_format", "module"],
        defaults = {"_buf": Label("//tools:buf")},
        toolchains = ["proto"],
    )

buf_breaking_test = _buf("buf_breaking_test")
buf_lint_test = _buf("buf_lint_test")
