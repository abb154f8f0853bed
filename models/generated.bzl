"""Symbols of generated repositories, matched by name because users name those repositories."""

def _options(**options):
    """Returns labels that stand for arguments which only the hub can act on, so that a change to them shows."""
    return ["%s//:%s=%s" % (REPOSITORY, name, value) for name, value in options.items() if value != None]

# pip hubs

def _pip_label(name, kind):
    return "%s//%s:%s" % (REPOSITORY, name.lower().replace("-", "_").replace(".", "_"), kind)

def requirement(name):
    return _pip_label(name, "pkg")

def whl_requirement(name):
    return _pip_label(name, "whl")

def data_requirement(name):
    return _pip_label(name, "data")

def dist_info_requirement(name):
    return _pip_label(name, "dist_info")

# Not lists: a BUILD file may filter these, or name targets after their items.
all_requirements = unknown(REPOSITORY + "//:all_requirements")
all_whl_requirements = unknown(REPOSITORY + "//:all_whl_requirements")
all_data_requirements = unknown(REPOSITORY + "//:all_data_requirements")

# Crate hubs. Those of rules_rs list the members of the Cargo workspace, and those of crate_universe do not.

def _members(package_name, normal = False, normal_dev = False, build = False, cargo_only = False, **others):
    if cargo_only:
        return []
    tables = ["dependencies"] if normal or not (normal_dev or build) else []
    tables += ["dev-dependencies"] if normal_dev else []
    tables += ["build-dependencies"] if build else []
    return cargo_members(native.package_name() if package_name == None else package_name, tables)

def all_crate_deps(package_name = None, **kinds):
    members = _members(package_name, **kinds) if lists_cargo_members() else []
    return [REPOSITORY + "//:crates"] + members + _options(package_name = package_name, **kinds)

def crate_deps(deps, package_name = None):
    return ["%s//:%s" % (REPOSITORY, dep) for dep in deps] + _options(package_name = package_name)

def aliases(**kinds):
    return {label: "alias" for label in _options(**kinds)}

# npm hubs

# rules_js tags every link, store and group manual.
_link = target("npm_link_package_store", tags = ["manual"], toolchains = [])
_store = target("npm_package_store", tags = ["manual"], toolchains = [])

def npm_link_all_packages(name = "node_modules", imported_links = [], **kinds):
    packages = npm_packages(native.package_name())
    if packages == None:
        # Any package of the workspace may be linked here.
        unsure("there is no pnpm lock file to say what npm_link_all_packages links", "//...")
        return
    if imported_links:
        unsure("npm_link_all_packages has imported_links", imported_links)

    peers = [npm_target(folder) for folder in npm_peers()]
    groups = {name: []}
    for package, folders in packages.items():
        # This label stands for the package's entry in the lock file, with all that it needs.
        locked = "%s//%s:%s" % (REPOSITORY, native.package_name(), package)
        source = locked
        if folders:
            source = ".aspect_rules_js/store/" + package
            _store(name = source, deps = [locked] + [npm_target(folder) for folder in folders])
        link = name + "/" + package
        _link(name = link, src = source, deps = [locked] + peers + _options(**kinds))
        native.filegroup(name = link + "/dir", srcs = [link], tags = ["manual"])
        groups[name].append(link)
        if package.startswith("@"):
            groups.setdefault(name + "/" + package.split("/")[0], []).append(link)
    for group, links in groups.items():
        native.filegroup(name = group, srcs = links, tags = ["manual"])

def npm_link_targets(name = "node_modules", package = None, **kinds):
    if package != None and package != native.package_name():
        return ["//%s:%s" % (package, name)] + _options(**kinds)
    packages = npm_packages(native.package_name())
    links = unknown(":" + name) if packages == None else [":%s/%s" % (name, linked) for linked in packages]
    return links + _options(**kinds)
