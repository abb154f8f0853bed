"""container_structure_test: checks what a container image holds."""

container_structure_test = target(
    "container_structure_test",
    test = True,
    labels = ["configs", "image"],
    text = ["driver", "platform"],
    toolchains = ["sh"],
)
