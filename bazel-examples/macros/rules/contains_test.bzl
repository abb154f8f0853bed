"""A test that passes if a file contains some text."""

def _quote(text):
    return "'" + text.replace("'", "'\\''") + "'"

def _contains_test_impl(ctx):
    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.write(
        script,
        "#!/bin/sh\nexec grep -F -e %s %s\n" % (_quote(ctx.attr.text), _quote(ctx.file.src.short_path)),
        is_executable = True,
    )
    return [DefaultInfo(executable = script, runfiles = ctx.runfiles([ctx.file.src]))]

contains_test = rule(
    implementation = _contains_test_impl,
    test = True,
    attrs = {
        "src": attr.label(allow_single_file = True, mandatory = True),
        "text": attr.string(mandatory = True),
    },
)
