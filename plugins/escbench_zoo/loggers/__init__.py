"""Hooks that record training as it goes."""
