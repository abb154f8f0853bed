"""rules_docker: container images."""

ALIASES = ["io_bazel_rules_docker"]

def _container(kind, outputs = []):
    return target(
        kind,
        labels = ["base", "debs", "entries", "files", "image", "launcher", "layers", "tag_file", "tars"],
        text = ["data_path", "directory", "entrypoint", "registry", "repository", "symlinks", "tag", "user", "workdir"],
        outputs = ["%{name}" + suffix for suffix in outputs],
        toolchains = ["go", "python", "cc"],
    )

container_image = _container("container_image_", [".tar", ".digest", ".json", "-layer.tar"])
container_layer = _container("container_layer_", ["-layer.tar"])
container_push = _container("container_push_", [".digest"])
docker_push = container_push
passwd_tar = _container("passwd_tar", [".tar"])

group_entry = target("group_entry", text = ["groupname", "users"], toolchains = [])
group_file = target("group_file", labels = ["entries"], toolchains = [])
passwd_entry = target("passwd_entry", text = ["home", "info", "shell", "username"], toolchains = [])
passwd_file = target("passwd_file", labels = ["entries"], toolchains = [])
