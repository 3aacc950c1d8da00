"""Scoring a trained model, and measuring what it costs."""
