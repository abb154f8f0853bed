"""rules_rust: the Rust rules, build scripts, bindgen and prost."""

_LABELS = [
    "compile_data",
    "crate",
    "crate_root",
    "link_deps",
    "linker_script",
    "lint_config",
    "platform",
    "proc_macro_deps",
    "rustc_env_files",
]
_TEXT = [
    # Its keys are among the dependencies anyway, and its values are crate names.
    "aliases",
    "binary_name",
    "build_script_env",
    "crate_features",
    "crate_name",
    "crate_type",
    "edition",
    "links",
    "pkg_name",
    "rundir",
    "rustc_env",
    "rustc_flags",
    "version",
]

def _rust(kind, labels = [], toolchains = [], **kwargs):
    return target(kind, labels = _LABELS + labels, text = _TEXT, toolchains = ["rust", "cc"] + toolchains, **kwargs)

rust_binary = _rust("rust_binary", transitions = ["platform"])
rust_clippy = _rust("rust_clippy")
rust_clippy_test = _rust("rust_clippy_test", test = True, labels = ["targets"])
rust_doc = _rust("rust_doc", labels = ["html_after_content", "html_before_content", "html_in_header", "markdown_css"], outputs = ["%{name}.zip"])
rust_doc_test = _rust("rust_doc_test", test = True)
rust_library = _rust("rust_library", transitions = [])
rust_library_group = _rust("rust_library_group")
rust_lint_config = target("rust_lint_config", text = ["clippy", "rustc", "rustc_check_cfg", "rustdoc"], toolchains = [])
rust_proc_macro = _rust("rust_proc_macro")
rust_shared_library = _rust("rust_shared_library", transitions = ["platform"])
rust_static_library = _rust("rust_static_library", transitions = ["platform"])
rust_stdlib_filegroup = target("rust_stdlib_filegroup", toolchains = [])
rust_test = _rust("rust_test", test = True, transitions = ["platform"])
rust_unpretty = _rust("rust_unpretty")
rustfmt_test = _rust("rustfmt_test", test = True, labels = ["targets"])

extract_cargo_lints = _rust("extract_cargo_lints", labels = ["manifest", "workspace"])
rust_prost_library = _rust("rust_prost_library", labels = ["proto"], toolchains = ["proto"])

def rust_test_suite(name, srcs, **kwargs):
    unsure("the tests of rust_test_suite are NAME_FILE or NAME_FILE_test, by release", srcs, kwargs)

_build_script = _rust("cargo_build_script", labels = ["build_script_env_files", "script"])

def cargo_build_script(name, **kwargs):
    compiled = ["aliases", "compile_data", "crate_root", "proc_macro_deps", "rustc_env_files", "srcs"]
    rust_binary(name = name + "_", tags = ["manual"], **{k: v for k, v in kwargs.items() if k in compiled})
    _build_script(name = name, script = name + "_", **{k: v for k, v in kwargs.items() if k not in compiled})

# Early releases keep bindgen here. Later ones have it in rules_rust_bindgen.

rust_bindgen = target(
    "rust_bindgen",
    labels = ["cc_lib", "header"],
    text = ["bindgen_flags", "clang_flags"],
    outputs = ["%{name}.rs"],
)
rust_bindgen_toolchain = target("rust_bindgen_toolchain", labels = ["bindgen", "clang", "libclang", "libstdcxx"], toolchains = [])

def rust_bindgen_library(name, header, cc_lib, bindgen_flags = None, clang_flags = None, deps = None, **kwargs):
    bindings = name + "__bindgen"
    rust_bindgen(name = bindings, header = header, cc_lib = cc_lib, bindgen_flags = bindgen_flags, clang_flags = clang_flags)
    rust_library(name = name, srcs = [bindings + ".rs"], deps = (deps or []) + [bindings], **kwargs)
