"""XLA: the macros that projects built on it load."""

_unpacked_wheel = target(
    "_unpacked_wheel",
    labels = ["wheel", "wheel_deps", "zip_deps"],
    defaults = {"_unpack": Label("//third_party/py:unpack_wheel_and_unzip_archive_files")},
    toolchains = ["python"],
)

def py_import(name, deps = [], testonly = False, **kwargs):
    _unpacked_wheel(name = name + "_unpacked_wheel", **kwargs)
    native.py_library(name = name, data = [name + "_unpacked_wheel"], deps = deps, testonly = testonly)

collect_data_files = target("collect_data_files", labels = ["symlink_deps"], toolchains = [])

_gather = target("_gather", toolchains = [])

def transitive_py_deps(name, deps = []):
    _gather(name = name + "_gather", deps = deps)
    native.filegroup(name = name, srcs = [name + "_gather"])

transitive_hdrs = transitive_py_deps

def verify_manylinux_compliance_test(name, wheel, test_tags = [], **compliance_tags):
    if "manual" not in test_tags:
        unsure("verify_manylinux_compliance_test is manual or not, by release", wheel, test_tags, compliance_tags)
        return
    script = Label("//third_party/py:manylinux_compliance_test.py")
    native.py_test(name = name, srcs = [script], data = [wheel], env = compliance_tags, tags = test_tags)

def if_windows(a, otherwise = []):
    return select({Label("//xla/tsl:windows"): a, "//conditions:default": otherwise})

# Both give values that depend on the release, and declare nothing.

def tf_cuda_tests_tags():
    return ["gpu", unknown("requires-gpu")]

def tf_exec_properties(kwargs):
    return unknown(kwargs)
