//! The names of the operating systems and processors in `@platforms`.

#[rustfmt::skip]
const SYSTEMS: &[&str] = &[
    "android", "chromiumos", "emscripten", "freebsd", "fuchsia", "haiku", "ios", "linux", "netbsd",
    "nixos", "none", "openbsd", "osx", "qnx", "tvos", "uefi", "visionos", "vxworks", "wasi",
    "watchos", "windows",
];

#[rustfmt::skip]
const PROCESSORS: &[&str] = &[
    "aarch32", "aarch64", "arm64_32", "arm64e", "armv6-m", "armv7", "armv7-m", "armv7e-m",
    "armv7e-mf", "armv7k", "armv8-m", "cortex-r52", "cortex-r82", "i386", "loongarch64", "mips64",
    "ppc", "ppc32", "ppc64le", "riscv32", "riscv64", "s390x", "wasm32", "wasm64", "x86_32", "x86_64",
];

/// The operating system with this name or alias, by its own name.
pub fn system_named(name: &str) -> Option<&'static str> {
    match name {
        "macos" => Some("osx"),
        _ => SYSTEMS.iter().copied().find(|known| *known == name),
    }
}

/// The processor with this name or alias, by its own name.
pub fn processor_named(name: &str) -> Option<&'static str> {
    match name {
        "arm" => Some("aarch32"),
        "arm64" => Some("aarch64"),
        _ => PROCESSORS.iter().copied().find(|known| *known == name),
    }
}
