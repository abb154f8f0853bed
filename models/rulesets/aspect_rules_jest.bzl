"""rules_jest: Jest tests."""

_jest_test = target("jest_test", test = True, labels = ["config"], text = ["chdir", "fixed_args", "node_options"], toolchains = ["node"])

def _snapshot_files(snapshots, extension):
    if snapshots == True:
        return native.glob(["**/__snapshots__/**"], allow_empty = True)
    files = []
    for entry in [snapshots] if type(snapshots) == "string" else snapshots or []:
        files += [entry] if str(entry).endswith(extension) else native.glob([entry + "/**"], allow_empty = True)
    return files

def jest_test(name, node_modules, data = [], snapshots = False, snapshots_ext = ".snap", **kwargs):
    packages = ["jest-cli"] + (["jest-junit"] if kwargs.get("auto_configure_reporters", True) else [])
    _jest_test(
        name = name,
        data = data + _snapshot_files(snapshots, snapshots_ext),
        deps = ["%s/%s" % (node_modules, package) for package in packages],
        **kwargs
    )
