"""rules_multirun: several commands in one `bazel run`."""

command = target("command", labels = ["command"], text = ["arguments", "description", "environment"], toolchains = ["sh"])
command_force_opt = command

multirun = target("multirun", labels = ["commands"], defaults = {"_runner": Label("//internal:multirun")}, toolchains = ["python", "sh"])
