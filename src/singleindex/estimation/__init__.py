"""The paper's update on one table, with neither the link nor s* known [ours].

`procedure.py` reads top to bottom, and calls the rest.
"""
