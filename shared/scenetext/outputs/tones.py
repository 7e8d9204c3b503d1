"""Pixels by their colour."""

import cv2
import numpy as np


def like_color(pixels: np.ndarray, color: np.ndarray, tolerance: float) -> np.ndarray:
    """uint8: 255 where no channel is further than `tolerance` from the colour."""
    return cv2.inRange(pixels, color - float(tolerance), color + float(tolerance))


def median_color(pixels: np.ndarray, where: np.ndarray) -> np.ndarray:
    """Of the pixels under a bool mask, which must hold some."""
    colors = np.sort(pixels[where].T, kind="stable")
    return colors[:, colors.shape[1] // 2].astype(float)
