"""rules_rust_bindgen: Rust bindings for C headers."""

load("@rules_rust//:model.bzl", _bindgen = "rust_bindgen", _library = "rust_bindgen_library", _toolchain = "rust_bindgen_toolchain")

rust_bindgen = _bindgen
rust_bindgen_library = _library
rust_bindgen_toolchain = _toolchain
