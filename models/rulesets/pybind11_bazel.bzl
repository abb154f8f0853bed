"""pybind11_bazel: Python extensions in C++."""

_PYBIND = [Label("//:settings"), "@pybind11", "@rules_python//python/cc:current_py_cc_headers"]

def pybind_library(name, deps = [], **kwargs):
    native.cc_library(name = name, deps = deps + _PYBIND, **kwargs)

def pybind_extension(name, deps = [], **kwargs):
    # NAME itself is left out: since release 2.12 it is an alias, and before that it was the user's to declare.
    native.cc_binary(name = name + ".so", deps = deps + _PYBIND, **kwargs)
