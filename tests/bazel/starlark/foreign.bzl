"""A ruleset outside the git repository, so that tapsel cannot read it."""

def _impl(ctx):
    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.write(script, "#!/bin/sh\n# %d\necho '<testsuites/>' >$XML_OUTPUT_FILE\n" % ctx.attr.salt, True)
    return [DefaultInfo(executable = script, runfiles = ctx.runfiles(ctx.files.srcs + ctx.files.deps))]

_foreign_test = rule(
    _impl,
    attrs = {"srcs": attr.label_list(allow_files = True), "deps": attr.label_list(allow_files = True), "salt": attr.int()},
    # Without this, Bazel 9 wants an execution platform that matches the target platform.
    exec_groups = {"test": exec_group()},
    test = True,
)

def foreign_tests(name, **kwargs):
    _foreign_test(name = name + "_quick", **kwargs)
    _foreign_test(name = name + "_slow", tags = ["slow"], **kwargs)
    _foreign_test(name = name + "_by_hand", tags = ["manual"], **kwargs)

def foreign_suite(name, tests):
    native.test_suite(name = name, tests = tests)

def secretive_tests(name):
    """Depends on a file that no BUILD file mentions."""
    _foreign_test(name = name + "_secret", srcs = ["@@//secret:key.txt"])
