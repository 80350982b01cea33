"""A user's X, y and weights, from whatever holds them to the numbers that a fit needs."""
