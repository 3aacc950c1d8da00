"""Faster ways to run the same training. escbench gives right results without any of them.

`paths.py` chooses among them, by the trial in `trial.py`.
"""
