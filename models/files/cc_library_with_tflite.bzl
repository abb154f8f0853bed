"""The C++ rules of TensorFlow Lite and LiteRT, for code that can be built against either's runtime."""

def _opaque(label):
    if ":" not in label and label.startswith(("//", "@")):
        label += ":" + label.split("/")[-1]
    return label + "_opaque_delegate"

def cc_library_with_tflite(
        name,
        srcs = [],
        deps = [],
        tflite_deps = [],
        tflite_deps_selects = [],
        tflite_jni_binaries = [],
        generate_opaque_delegate_target = False,
        **kwargs):
    def declare(name, rename):
        all_deps = deps + [REPOSITORY + "//:shims"] + rename(tflite_deps)
        for branches in tflite_deps_selects:
            all_deps += select({condition: rename(labels) for condition, labels in branches.items()})
        native.cc_library(name = name, srcs = srcs + tflite_jni_binaries, deps = all_deps, **kwargs)

    declare(name, lambda labels: labels)
    if generate_opaque_delegate_target:
        declare(name + "_opaque_delegate", lambda labels: [_opaque(label) for label in labels])

def cc_test_with_tflite(name, deps = [], tflite_deps = [], **kwargs):
    native.cc_test(name = name, deps = deps + tflite_deps + [REPOSITORY + "//:shims"], **kwargs)
