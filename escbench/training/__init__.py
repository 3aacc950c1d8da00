"""Recipes and the one training loop, in plain torch."""
