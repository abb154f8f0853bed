"""Conventions for the shop's tests."""

def cc_unit_test(name, deps, **kwargs):
    """A small C++ test, built from `<name>.cc`, that can use CHECK."""
    native.cc_test(
        name = name,
        size = "small",
        srcs = [name + ".cc"],
        deps = deps + ["//testing:check"],
        **kwargs
    )
