"""Text detection for photographs and video."""
