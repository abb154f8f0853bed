"""bazeldnf: archives made from RPM packages."""

def _dnf(kind, **kwargs):
    return target(
        kind,
        labels = ["rpms", "rpmtree", "tar"],
        text = ["capabilities", "command", "libs", "prefix", "rulename", "selinux_labels", "symlinks"],
        toolchains = ["go", "cc"],
        **kwargs
    )

bazeldnf = _dnf("_bazeldnf")
rpmtree = _dnf("_rpm2tar", outputs = ["%{name}.tar"])
xattrs = _dnf("_xattrs", outputs = ["%{name}.tar"])

_tar2files = _dnf("_tar2files", outs = ["out"])

def tar2files(name, files, **kwargs):
    for folder, members in files.items():
        _tar2files(name = name + folder, prefix = folder, out = [name + folder + "/" + m for m in members], **kwargs)
