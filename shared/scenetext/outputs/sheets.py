"""Captions, and pictures laid out beside each other."""

import math

import cv2
import numpy as np

BLACK, WHITE = (0, 0, 0), (255, 255, 255)
PAPER = 30
"""The grey between panels."""
FONT = cv2.FONT_HERSHEY_SIMPLEX
_TITLE, _GAP = 24, 6


def caption(canvas: np.ndarray, text: str, corner: tuple[int, int], size: float) -> None:
    """White on black, from its bottom left `corner`."""
    (width, height), _ = cv2.getTextSize(text, FONT, size, 1)
    x, y = corner
    cv2.rectangle(canvas, (x - 1, y - height - 1), (x + width + 1, y + 2), BLACK, -1)
    cv2.putText(canvas, text, corner, FONT, size, WHITE, 1, cv2.LINE_AA)


def side_by_side(panels: dict[str, np.ndarray]) -> np.ndarray:
    """Panels of one size, each with its name in a corner. Wide ones go below each other."""
    for name, panel in panels.items():
        if name:
            caption(panel, name, (6, 20), 0.6)
    pictures = list(panels.values())
    return np.concatenate(pictures, axis=int(pictures[0].shape[0] > pictures[0].shape[1]))


def sheet(panels: dict[str, np.ndarray], size: tuple[int, int], columns: int) -> np.ndarray:
    """Each panel fitted into `size` under its title."""
    cell = (size[0] + _GAP, size[1] + _TITLE + _GAP)
    rows = math.ceil(len(panels) / columns)
    canvas = np.full((cell[1] * rows, cell[0] * columns, 3), PAPER, np.uint8)
    for index, (name, panel) in enumerate(panels.items()):
        zoom = min(np.divide(size, panel.shape[1::-1]))
        width, height = (max(int(length * zoom), 1) for length in panel.shape[1::-1])
        left, top = index % columns * cell[0] + _GAP // 2, index // columns * cell[1] + _TITLE
        cv2.putText(canvas, name, (left, top - 7), FONT, 0.45, WHITE)
        left += (size[0] - width) // 2
        fitted = cv2.resize(panel, (width, height), interpolation=cv2.INTER_AREA)
        canvas[top : top + height, left : left + width] = fitted
    return canvas


def heat(values: np.ndarray) -> np.ndarray:
    """uint8 values as RGB, from blue to red."""
    lifted = cv2.convertScaleAbs(values, None, 0.8, 25)  # Turbo's first colours are nearly black.
    return cv2.applyColorMap(lifted, cv2.COLORMAP_TURBO)[..., ::-1]
