# The platforms that `--platform OS/CPU` stands for.
[
    platform(name = os + "_" + cpu, constraint_values = ["@platforms//os:" + os, "@platforms//cpu:" + cpu])
    for os in ["linux", "macos"]
    for cpu in ["x86_64", "aarch64", "arm64"]
]
