"""The metrics of scanpaths."""
