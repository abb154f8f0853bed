"""rules_docker: container images."""

load("@io_bazel_rules_go//:model.bzl", "go_binary")
load("@rules_rust//:model.bzl", "rust_binary")

ALIASES = ["io_bazel_rules_docker"]

def _container(kind, outputs = []):
    return target(
        kind,
        labels = ["base", "binary", "debs", "entries", "files", "image", "launcher", "layers", "tag_file", "tars"],
        text = ["data_path", "directory", "entrypoint", "registry", "repository", "symlinks", "tag", "user", "workdir"],
        outputs = ["%{name}" + suffix for suffix in outputs],
        toolchains = ["go", "python", "cc"],
    )

_IMAGE = [".tar", ".digest", ".json", "-layer.tar"]

container_image = _container("container_image_", _IMAGE)
container_layer = _container("container_layer_", ["-layer.tar"])
container_push = _container("container_push_", [".digest"])
docker_push = container_push
passwd_tar = _container("passwd_tar", [".tar"])

group_entry = target("group_entry", text = ["groupname", "users"], toolchains = [])
group_file = target("group_file", labels = ["entries"], toolchains = [])
passwd_entry = target("passwd_entry", text = ["home", "info", "shell", "username"], toolchains = [])
passwd_file = target("passwd_file", labels = ["entries"], toolchains = [])

_bundle = target("container_bundle_", labels = ["image_targets"], text = ["images"], outs = ["tar_output"], toolchains = ["go", "python", "cc"])

def container_bundle(name, images = {}, **kwargs):
    _bundle(name = name, images = images, image_targets = images.values(), **({"tar_output": name + ".tar"} | kwargs))

_SHARED = ["args", "compatible_with", "data", "pure", "restricted_to", "runtime_deps", "tags", "testonly", "visibility"]

_app_layer = _container("_app_layer", _IMAGE)

def _image_of(binary_rule, language, bases = ["base"], suffix = ".binary"):
    # A workspace may define these repositories itself.
    bases = ["@%s_%s_%s//image" % (language, image, base) for image in ("image", "debug_image") for base in bases]

    def macro(name, base = None, deps = [], layers = [], binary = None, env = {}, tag_name = None, **kwargs):
        if not binary:
            binary = name + suffix
            binary_rule(name = binary, deps = deps + layers, **kwargs)

        # A Java image takes its jars from the dependencies themselves.
        shared = {"deps": deps if language == "java" else None} | {k: v for k, v in kwargs.items() if k in _SHARED}
        _app_layer(name = name, base = base or bases, binary = binary, layers = layers, env = env, tag = tag_name, **shared)

    return macro

cc_image = _image_of(native.cc_binary, "cc")
go_image = _image_of(go_binary, "go", bases = ["base", "static"])
java_image = _image_of(native.java_binary, "java")
py3_image = _image_of(native.py_binary, "py3")
rust_image = _image_of(rust_binary, "cc", suffix = "_binary")
