# Signals Bazel, and any wrappers around it, for tapsel. See process.rs.
# The input is Bazel's process id, any number of lines `interrupt`, and `done` when Bazel has ended.

trap '' HUP INT QUIT TERM

children() {
  if [ -e /proc/self/status ]; then
    # A small container may have no pgrep.
    for file in $(grep -ls "^PPid:[[:space:]]*$1\$" /proc/[0-9]*/status); do
      file=${file#/proc/}
      echo "${file%/status}"
    done
  else
    pgrep -P "$1"
  fi
}

# Bazel's server detaches itself, so it is no descendant. It stops its work when its client is gone.
with_descendants() {
  echo "$1"
  for child in $(children "$1"); do
    with_descendants "$child"
  done
}

echo ready
read -r bazel || exit
while read -r order; do
  [ "$order" = interrupt ] || exit
  kill -INT $(with_descendants "$bazel")
done
# The input ended with no `done`, so tapsel was killed.
kill -KILL $(with_descendants "$bazel")
