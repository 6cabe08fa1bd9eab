"""A report with its results in one archive, as a paper's supplement."""
