"""Many runs in order: where a score got worse, in one step or slowly."""
