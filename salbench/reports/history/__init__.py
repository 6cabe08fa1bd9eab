"""The history of many runs as tables and figures."""
