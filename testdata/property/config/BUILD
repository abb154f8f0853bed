load("//rules:settings.bzl", "int_flag", "string_flag")

package(default_visibility = ["//visibility:public"])

toolchain_type(name = "compiler")

toolchain_type(name = "linter")

constraint_setting(
    name = "libc",
    default_constraint_value = ["glibc", "musl"][0],  # flip
)

constraint_value(name = "glibc", constraint_setting = ":libc")

constraint_value(name = "musl", constraint_setting = ":libc")

constraint_setting(name = "accelerator")

constraint_value(name = "gpu", constraint_setting = ":accelerator")

alias(name = "special", actual = [":gpu", ":musl"][0])  # flip

int_flag(name = "level", build_setting_default = 0)  # flip

string_flag(name = "mode", build_setting_default = ["quick", "safe"][0])  # flip

label_flag(name = "plugin", build_setting_default = "//tools:plugin0")  # flip

config_setting(name = "fast", define_values = {"flavour": "fast"})

config_setting(name = "opt", values = {"compilation_mode": "opt"})

config_setting(name = "unrolled", values = {"copt": "-O1"})

config_setting(name = "java_lint", values = {"javacopt": "-Xlint"})

config_setting(name = "safe", flag_values = {":mode": "safe"})

config_setting(name = "high", flag_values = {":level": "1"})  # flip

config_setting(name = "linux", constraint_values = ["@platforms//os:linux"])

config_setting(name = "linux_musl", constraint_values = ["@platforms//os:linux", ":musl"])

config_setting(name = "safe_linux", constraint_values = ["@platforms//os:linux"], flag_values = {":mode": "safe"})

config_setting(name = "arm", constraint_values = ["@platforms//cpu:" + ["arm64", "armv7"][0]])  # flip

alias(name = "desktop", actual = ["@platforms//os:macos", ":linux"][0])  # flip

# The two shapes that skylib's `config_setting_group` expands to.
alias(name = "arm_or_fast", actual = select({":arm": ":arm", "//conditions:default": ":fast"}))

alias(name = "linux_and_safe", actual = select({":linux": ":safe", "//conditions:default": ":linux"}))
