exports_files(["render.sh"])
