"""Symbols of generated repositories, matched by name because users name those repositories."""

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

# Crate hubs. They never list the members of the Cargo workspace.

def all_crate_deps(package_name = None, **kinds):
    return ["%s//:%s" % (REPOSITORY, kind) for kind, wanted in kinds.items() if wanted] or [REPOSITORY + "//:normal"]

def crate_deps(deps, package_name = None):
    return ["%s//:%s" % (REPOSITORY, dep) for dep in deps]

def aliases(**_kinds):
    return {}

# npm hubs

_link = target("npm_link_package_store", toolchains = [])
_store = target("npm_package_store", toolchains = [])

# A linked package brings along the workspace packages that it links itself. Each importer lists its
# own under this name, which stands where rules_js has edges between stores.
_LINKED = ".aspect_rules_js/linked"

def _contents(folder):
    return ["//%s:pkg" % folder, "//%s:%s" % (folder, _LINKED)]

def npm_link_all_packages(name = "node_modules", imported_links = [], **_kinds):
    first_party, third_party = workspace_packages(), third_party_packages()
    if first_party == None or third_party == None:
        unsure("there is no pnpm lock file to say what npm_link_all_packages links")
        return
    if imported_links:
        unsure("npm_link_all_packages has imported_links", imported_links)

    sources = {package: REPOSITORY + "//:store" for package in third_party}
    for package, folder in first_party.items():
        sources[package] = ".aspect_rules_js/store/" + package
        _store(name = sources[package], deps = _contents(folder))
    _store(name = _LINKED, deps = list({label: None for f in first_party.values() for label in _contents(f)}))

    groups = {name: []}
    for package, source in sources.items():
        link = name + "/" + package
        _link(name = link, src = source)
        native.filegroup(name = link + "/dir", srcs = [link])
        groups[name].append(link)
        if package.startswith("@"):
            groups.setdefault(name + "/" + package.split("/")[0], []).append(link)
    for group, links in groups.items():
        native.filegroup(name = group, srcs = links)

def npm_link_targets(name = "node_modules", package = None, **_kinds):
    if package != None and package != native.package_name():
        return ["//%s:%s" % (package, name)]
    first_party, third_party = workspace_packages(), third_party_packages()
    if first_party == None or third_party == None:
        return unknown(":" + name)
    return [":%s/%s" % (name, linked) for linked in third_party + list(first_party)]
