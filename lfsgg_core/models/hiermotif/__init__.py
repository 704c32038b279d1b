"""HierMotif: a Bayes head over a predicate hierarchy, on masked pairs of objects."""
