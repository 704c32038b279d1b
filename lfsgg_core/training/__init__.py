"""One training loop for every model, the feature cache, saved runs, and prediction with them."""
