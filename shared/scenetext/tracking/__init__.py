"""Following words and lines from frame to frame."""
