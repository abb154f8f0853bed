"""What all the rules share."""

ATTRS = {
    "srcs": attr.label_list(allow_files = True),
    "deps": attr.label_list(allow_files = True),
    "tools": attr.label_list(allow_files = True, cfg = "exec"),
    "salt": attr.int(),
}

def collect(ctx, fact, more = []):
    """Returns the files of all inputs, and one that holds `fact`."""
    inputs = ctx.attr.srcs + ctx.attr.deps + ctx.attr.tools + more
    note = ctx.actions.declare_file(ctx.label.name + ".note")
    ctx.actions.write(note, repr([fact, ctx.attr.salt, [input.label for input in inputs]]))
    return depset([note], transitive = [input[DefaultInfo].files for input in inputs])

def run(ctx, files, **kwargs):
    """Returns the output of an action that reads `files`."""
    out = ctx.actions.declare_file(ctx.label.name + ".result")
    ctx.actions.run(executable = "touch", arguments = [out.path], inputs = files, outputs = [out], **kwargs)
    return depset([out])

def test_info(ctx, files):
    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.write(script, "#!/bin/sh\n", is_executable = True)
    return [DefaultInfo(executable = script, runfiles = ctx.runfiles(transitive_files = run(ctx, files)))]

# Without this, Bazel 9 wants an execution platform that matches the target platform.
ANYWHERE = {"test": exec_group()}
