"""The side that knows θ*: samples, projected batches, counting and scoring."""
