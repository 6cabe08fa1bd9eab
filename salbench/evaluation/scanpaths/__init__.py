"""Scoring scanpaths. They are scored on a data set of their own, beside that of the maps."""
