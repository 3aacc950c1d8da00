"""Faster ways to run the same training. escbench gives right results without any of them."""
