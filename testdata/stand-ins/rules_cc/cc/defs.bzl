_LABELS = ["data", "deps", "hdrs", "srcs"]

_STRINGS = ["copts", "defines", "linkopts"]

_ATTRS = {name: attr.label_list(allow_files = True) for name in _LABELS} | {name: attr.string_list() for name in _STRINGS}

def _impl(ctx):
    out = ctx.actions.declare_file(ctx.label.name + ".out")
    ctx.actions.run(
        executable = "touch",
        arguments = [repr([getattr(ctx.attr, name) for name in _LABELS + _STRINGS])],
        inputs = [file for name in _LABELS for file in getattr(ctx.files, name)],
        outputs = [out],
    )
    return [DefaultInfo(executable = out, files = depset([out]))]

cc_binary = rule(_impl, attrs = _ATTRS, executable = True)

cc_library = rule(_impl, attrs = _ATTRS)

cc_test = rule(_impl, attrs = _ATTRS, exec_groups = {"test": exec_group()}, test = True)
