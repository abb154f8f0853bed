"""rules_jasmine: Jasmine tests."""

_jasmine_test = target(
    "jasmine_test",
    test = True,
    labels = ["config"],
    text = ["chdir", "fixed_args", "node_options"],
    toolchains = ["node"],
)

def jasmine_test(name, node_modules, jasmine_reporters = True, data = [], **kwargs):
    packages = ["jasmine"]
    if jasmine_reporters:
        packages.append("jasmine-reporters")
    if kwargs.get("shard_count"):
        packages.append("jasmine-core")
    _jasmine_test(name = name, data = data + ["%s/%s" % (node_modules, package) for package in packages], **kwargs)
