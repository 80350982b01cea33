"""Predictions. Nothing here draws a sample or sees a measurement."""
