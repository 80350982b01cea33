"""The learners: oracles, perturbations, batch gradients, training loops and baselines."""
