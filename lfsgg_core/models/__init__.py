"""The two papers' models, their backbones, and the frequency priors to compare them with."""
