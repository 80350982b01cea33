"""Single-index models, and the two-layer network that learns them."""
