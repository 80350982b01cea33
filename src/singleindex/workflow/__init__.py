"""What the rules call: the plan of a run, and the jobs that train cells and report on them."""
