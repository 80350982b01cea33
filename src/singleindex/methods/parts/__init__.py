"""What methods share: oracles, perturbations and batch gradients."""
