"""Experiments: configs, cells, the search for n*, logs and tables."""
