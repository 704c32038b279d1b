"""One module a format, each with `read(files, options) -> Graphs`."""
