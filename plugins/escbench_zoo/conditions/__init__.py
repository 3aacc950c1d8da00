"""Ways to corrupt test clips, for `escbench evaluate`."""
