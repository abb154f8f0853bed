"""rules_shell: the shell rules."""

sh_binary = native.sh_binary
sh_library = native.sh_library
sh_test = native.sh_test

sh_toolchain = target("sh_toolchain", labels = ["launcher", "launcher_maker"], text = ["path"], toolchains = [])
