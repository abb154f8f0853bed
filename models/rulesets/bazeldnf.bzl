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
    # There is a target for each directory, and none with the name itself.
    for directory, members in files.items():
        outs = [name + directory + "/" + member for member in members]
        _tar2files(name = name + directory, prefix = directory, out = outs, **kwargs)
