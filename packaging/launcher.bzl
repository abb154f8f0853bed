"""Makes `bazel run @tapsel` start in the folder that it was called from."""

_SHELL = """#!/bin/sh
program=$PWD/{path}
cd "$BUILD_WORKING_DIRECTORY" && exec "$program" "$@"
"""

# On Windows a target need not have a tree of runfiles, so the program is found beside the script.
_BATCH = '@cd /d "%BUILD_WORKING_DIRECTORY%" && "%~dp0{name}" %*\r\n'

def _impl(ctx):
    is_windows = ctx.file.program.extension == "exe"
    program = ctx.actions.declare_file(ctx.label.name + "-program" + (".exe" if is_windows else ""))
    ctx.actions.symlink(output = program, target_file = ctx.file.program, is_executable = True)
    script = ctx.actions.declare_file(ctx.label.name + (".bat" if is_windows else ".sh"))
    text = _BATCH.format(name = program.basename) if is_windows else _SHELL.format(path = program.short_path)
    ctx.actions.write(script, text, is_executable = True)
    return [DefaultInfo(executable = script, runfiles = ctx.runfiles([program]))]

launcher = rule(_impl, attrs = {"program": attr.label(allow_single_file = True)}, executable = True)
