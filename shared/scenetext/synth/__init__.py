"""Rendered text on backgrounds, with word and character truth, for training."""
