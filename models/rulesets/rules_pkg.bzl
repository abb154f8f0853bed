"""rules_pkg: archives, packages and the file mappings that go into them."""

_PYTHON = ["python", "cc"]
_TEXT = [
    "attributes",
    "dirs",
    "empty_dirs",
    "empty_files",
    "extension",
    "link_name",
    "modes",
    "ownernames",
    "owners",
    "package",
    "package_dir",
    "package_file_name",
    "prefix",
    "remap_paths",
    "strip_prefix",
    "symlinks",
]

# `files` and `renames` map labels to paths, so they are left to be guessed.
_deb = target("pkg_deb_impl", labels = ["package_variables"], text = _TEXT, outs = ["out"], toolchains = _PYTHON)
_tar = target("pkg_tar_impl", labels = ["compressor", "package_variables"], text = _TEXT, outs = ["out"], toolchains = _PYTHON)
_zip = target("pkg_zip_impl", labels = ["package_variables"], text = _TEXT, outs = ["out"], toolchains = _PYTHON)

def pkg_tar(name, out = None, extension = None, **kwargs):
    suffix = (extension or "tar").removeprefix(".")
    _tar(name = name, out = out or name + "." + suffix, extension = extension, **kwargs)

def pkg_zip(name, out = None, **kwargs):
    _zip(name = name, out = out or name + ".zip", **kwargs)

def pkg_deb(name, out = None, **kwargs):
    _deb(name = name, out = out or name + ".deb", **kwargs)

filter_directory = target("filter_directory", text = _TEXT + ["excludes", "outdir_name", "renames"], toolchains = _PYTHON)
pkg_filegroup = target("pkg_filegroup", labels = ["package_variables"], text = _TEXT, toolchains = [])
pkg_files = target("pkg_files", labels = ["excludes", "package_variables"], text = _TEXT, toolchains = [])
pkg_mkdirs = target("pkg_mkdirs", text = _TEXT, toolchains = [])
pkg_rpm = target("pkg_rpm", text = _TEXT)

_link = target("pkg_mklink_impl", text = _TEXT + ["target"], toolchains = [])

def pkg_mklink(name, link_name, target = None, src = None, **kwargs):
    # `src` is an old name for `target`, and not a label.
    _link(name = name, link_name = link_name, target = target or src, **kwargs)

def pkg_attributes(mode = None, user = None, group = None, uid = None, gid = None, **kwargs):
    named = {"gid": gid, "group": group, "mode": mode, "uid": uid, "user": user}
    return json.encode(kwargs | {k: v for k, v in named.items() if v != None})

REMOVE_BASE_DIRECTORY = "\0"

strip_prefix = struct(
    files_only = lambda: ".",
    from_pkg = lambda path = "": path.removeprefix("/"),
    from_root = lambda path = "": "/" + path.removeprefix("/"),
)

_install_script = target("_pkg_install_script", text = ["destdir"], toolchains = [])

def pkg_install(name, srcs, **kwargs):
    _install_script(name = name + "_install_script", srcs = srcs, **kwargs)
    native.py_binary(name = name, srcs = [name + "_install_script"])

_archive_test = target(
    "py_test",
    test = True,
    labels = ["target"],
    text = ["must_contain", "must_contain_regex", "must_not_contain", "must_not_contain_regex", "verify_links"],
    toolchains = _PYTHON,
)

def verify_archive_test(name, target, **kwargs):
    _archive_test(name = name, target = target, **kwargs)
