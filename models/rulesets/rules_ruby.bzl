"""rules_ruby: the Ruby rules. Their toolchain is of no known family, so they may need any."""

rb_binary = target("rb_binary", labels = ["main", "ruby"])
rb_gem_build = target("rb_gem_build", labels = ["gemspec", "ruby"], outputs = ["%{name}.gem"])
rb_gem_install = target("rb_gem_install", labels = ["gem", "ruby"])
rb_gem_push = target("rb_gem_push", labels = ["gem", "ruby"])
rb_library = target("rb_library", text = ["bundle_env"], toolchains = [])
rb_test = target("rb_test", test = True, labels = ["main", "ruby"])
