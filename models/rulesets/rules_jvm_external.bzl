"""rules_jvm_external: labels of Maven artifacts, and the rules that publish to Maven."""

load("@rules_kotlin//:model.bzl", "kt_jvm_library")

def _escape(text):
    for character in ".-:$".elems():
        text = text.replace(character, "_")
    return text

def artifact(a, repository_name = "maven"):
    parts = a.split(":")[:2] if type(a) == "string" else [a["group"], a["artifact"]]
    return "@%s//:%s" % (repository_name, _escape(":".join(parts)))

maven_artifact = artifact

def java_plugin_artifact(maven_coords, plugin_class_name, repository_name = "maven"):
    return "%s__java_plugin__%s" % (artifact(maven_coords, repository_name), _escape(plugin_class_name))

javadoc = target("javadoc", labels = ["doc_deps", "doc_resources"], text = ["doc_url", "javadocopts"], toolchains = ["java"])
pom_file = target("pom_file", labels = ["pom_template", "target"], toolchains = [])

_project = target("maven_project_jar", labels = ["deploy_env", "target"], text = ["maven_coordinates"], toolchains = ["java"])

def _export(library, name, pom_template = None, **kwargs):
    """Declares a library with the jars, documentation and POM file that publishing it needs."""
    project = {k: kwargs.pop(k) for k in ["deploy_env", "excluded_workspaces", "manifest_entries", "maven_coordinates"] if k in kwargs}
    docs = {k: kwargs.pop(k) for k in ["doc_deps", "doc_resources", "doc_url", "javadocopts"] if k in kwargs}
    library(name = name + "-lib", **kwargs)
    _project(name = name + "-project", target = name + "-lib", **project)
    javadoc(name = name + "-docs", deps = [name + "-project"], **docs)
    pom_file(name = name + "-pom", target = name + "-lib", pom_template = pom_template, **project)
    native.filegroup(name = name + "-maven-artifact", srcs = [name + "-project"])
    native.filegroup(name = name + "-maven-source", srcs = [name + "-project"])
    native.alias(name = name, actual = name + "-project")

def java_export(name, **kwargs):
    _export(native.java_library, name, **kwargs)

def kt_jvm_export(name, **kwargs):
    _export(kt_jvm_library, name, **kwargs)
