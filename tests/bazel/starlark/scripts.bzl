"""Rules that run a line of shell, and can fail at each stage."""

def _impl(ctx):
    if ctx.attr.fails_analysis:
        fail("as asked")
    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.run_shell(
        inputs = ctx.files.srcs,
        outputs = [script],
        arguments = [script.path, ctx.attr.run] + [file.path for file in ctx.files.srcs],
        # The script holds its sources as comments, so it changes when they do.
        command = ctx.attr.build + '\n{ printf "#!/bin/bash\\n%s\\n" "$2"; sed "s/^/#/" /dev/null "${@:3}"; } >"$1"; chmod +x "$1"',
    )
    return [DefaultInfo(executable = script, runfiles = ctx.runfiles(ctx.files.data))]

ATTRS = {
    "srcs": attr.label_list(allow_files = True),
    "data": attr.label_list(allow_files = True),
    "run": attr.string(),
    "build": attr.string(),
    "fails_analysis": attr.bool(),
}

script = rule(_impl, attrs = ATTRS, executable = True)
script_test = rule(_impl, attrs = ATTRS, test = True)
