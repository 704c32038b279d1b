"""The notebooks, installed as `lfsgg_core.notebooks` so that they travel with the package."""
