"""The hooks of TensorFlow Lite and LiteRT that declare nothing in their public releases."""

def tflite_ios_lab_runner(version):
    return unknown("@build_bazel_rules_apple//apple/testing/default_runner:ios_default_runner", version)
