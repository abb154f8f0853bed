"""grpc-java: Java stubs."""

ALIASES = ["io_grpc_grpc_java"]

java_grpc_library = target(
    "_java_grpc_library",
    text = ["flavor"],
    outputs = ["lib%{name}.jar", "lib%{name}-src.jar"],
    defaults = {"_plugin": Label("//compiler:grpc_java_plugin")},
    toolchains = ["proto", "java", "cc"],
)
