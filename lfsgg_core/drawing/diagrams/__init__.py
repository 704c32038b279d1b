"""Figures that explain the two methods, drawn from a run's own settings and data."""
