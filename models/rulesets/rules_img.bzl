"""rules_img: container images."""

def _img(kind):
    return target(
        kind,
        labels = ["annotations_file", "base", "config_fragment", "env_file", "image", "label_files", "layers", "manifests", "platform", "platforms"],
        text = ["annotations", "entrypoint", "labels", "layout", "registry", "repository", "symlinks", "tag", "tag_list", "user", "working_dir"],
        toolchains = ["go", "cc"],
    )

image_index = _img("image_index")
image_load = _img("image_load")
image_manifest = _img("image_manifest")
image_push = _img("image_push")
layer_from_tar = _img("layer_from_tar")

_layer = _img("image_layer")

def image_layer(name, srcs = {}, **kwargs):
    # `srcs` maps paths in the image to labels.
    if type(srcs) != "dict":
        unsure("image_layer has configurable srcs", srcs, kwargs)
        return
    _layer(name = name, srcs = list({label: None for label in srcs.values()}), layout = str(srcs), **kwargs)

def file_metadata(**kwargs):
    return json.encode(kwargs)
