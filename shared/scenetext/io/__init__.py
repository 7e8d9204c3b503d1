"""Stills, video and record files in; outputs out."""
