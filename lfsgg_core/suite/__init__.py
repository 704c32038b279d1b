"""The presets, what the notebooks compute and show, their runner and the report."""
