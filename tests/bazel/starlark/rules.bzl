"""Rules that pass on all their inputs and attributes, so that Bazel reruns a test when any of them changes."""

load(":constants.bzl", "FLAVOURS", "LIBRARY_VERSION")

ATTRS = {
    "srcs": attr.label_list(allow_files = True),
    "deps": attr.label_list(allow_files = True),
    "salt": attr.int(),
}

def collect(ctx, fact, more = []):
    inputs = ctx.attr.srcs + ctx.attr.deps + more
    note = ctx.actions.declare_file(ctx.label.name + ".note")
    ctx.actions.write(note, repr([fact, ctx.attr.salt, [input.label for input in inputs]]))
    return depset([note], transitive = [input[DefaultInfo].files for input in inputs])

def _library_impl(ctx):
    return [DefaultInfo(files = collect(ctx, [LIBRARY_VERSION, FLAVOURS.get(ctx.var.get("flavour"))]))]

library = rule(_library_impl, attrs = ATTRS)

def _stamped_impl(ctx):
    files = collect(ctx, [ctx.attr.width, ctx.attr._level[Level].value], [ctx.attr._stamp])
    ctx.actions.run_shell(
        inputs = files,
        outputs = [ctx.outputs.out],
        arguments = [ctx.outputs.out.path] + [file.path for file in files.to_list()],
        command = 'cksum "${@:2}" >"$1"',
    )

stamped = rule(
    _stamped_impl,
    attrs = ATTRS | {
        "width": attr.int(default = 0),  # width
        "_level": attr.label(default = "//config:level"),
        "_stamp": attr.label(default = "//tools:stamp0.txt", allow_files = True),  # stamp
    },
    outputs = {"out": "%{name}.out"},
)

def _compiled_impl(ctx):
    return [DefaultInfo(files = collect(ctx, None, [ctx.toolchains["//tools:type"].compiler]))]

compiled = rule(_compiled_impl, attrs = ATTRS, toolchains = ["//tools:type"])

def _check_impl(ctx):
    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.write(script, "#!/bin/sh\necho '<testsuites/>' >$XML_OUTPUT_FILE\n", is_executable = True)
    files = collect(ctx, 0)  # check
    return [DefaultInfo(executable = script, runfiles = ctx.runfiles(transitive_files = files))]

check_test = rule(_check_impl, attrs = ATTRS, test = True)

def _compiler_impl(ctx):
    return [platform_common.ToolchainInfo(compiler = ctx.attr.src)]

compiler = rule(_compiler_impl, attrs = {"src": attr.label(allow_files = True)})

Level = provider(fields = ["value"])

def _level_impl(ctx):
    return [Level(value = ctx.build_setting_value)]

level = rule(_level_impl, build_setting = config.int(flag = True))
