"""Each kind of method as a `Model`. A kind has its own file, so an edit redoes only its maps."""
