"""Repository rules and WORKSPACE macros, matched by name in any external repository."""

git_repository = repository()
http_archive = repository()
new_git_repository = repository()

http_file = repository(plain = True)
http_jar = repository(plain = True)

local_repository = repository(local = True)
new_local_repository = repository(local = True)

def maybe(repo_rule, name, **kwargs):
    if not native.existing_rule(name):
        repo_rule(name = name, **kwargs)

crates_repository = repository(packages = "cargo")
go_repository = repository(packages = "go")
npm_install = repository(packages = "npm")
npm_translate_lock = repository(packages = "npm")
pip_install = repository(packages = "pip")
pip_parse = repository(packages = "pip")
yarn_install = repository(packages = "npm")

_maven = repository(packages = "maven")

def maven_install(name = "maven", **kwargs):
    _maven(name = name, **kwargs)

# Images and RPMs bring no toolchain, and no other repository knows of them.
container_pull = repository(packages = "images")
oci_pull = repository(packages = "images")
rpm = repository(packages = "images")
