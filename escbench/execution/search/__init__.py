"""The nested search of options behind `escbench tune`."""
