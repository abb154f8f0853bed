"""rules_oci: container images."""

_FILES = ["annotations", "cmd_file", "entrypoint", "env_file", "exposed_ports", "labels", "remote_tags", "repo_tags", "volumes"]

def _oci(kind, digest = False):
    declare = target(
        kind,
        labels = _FILES + ["base", "created", "image", "images", "loader", "platforms", "repository_file", "tars"],
        text = ["architecture", "inline", "os", "repository", "user", "workdir"],
        toolchains = [],
    )

    def macro(name, **kwargs):
        # These arguments are a label, or else the contents that the file would have.
        for key in ("cmd", "env"):
            kwargs[key + "_file"] = kwargs.pop(key, None)
        inline = {k: kwargs.pop(k) for k in _FILES if type(kwargs.get(k)) in ("dict", "list")}
        declare(name = name, inline = str(inline), **kwargs)
        if digest:
            _digest(name)

    return macro

def _digest(name):
    """Declares the targets that read the digest from an image. They cannot fail if it builds, so all are manual here."""
    native.filegroup(name = name + "_index_json", srcs = [name], tags = ["manual"])
    native.genrule(name = name + "_index_json_cp", srcs = [name + "_index_json"], outs = [name + "_index.json"], cmd = "", tags = ["manual"])
    native.genrule(name = name + ".digest", srcs = [name + "_index.json"], outs = [name + ".json.sha256"], cmd = "", tags = ["manual"])

oci_image = _oci("oci_image", digest = True)
oci_image_index = _oci("oci_image_index", digest = True)
oci_load = _oci("oci_load")
oci_push = _oci("oci_push")
oci_tarball = _oci("oci_tarball")
