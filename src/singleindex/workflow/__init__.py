"""What the Snakefile calls: the plan of a run, its costs, and its jobs."""
