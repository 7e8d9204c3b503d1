"""From a CTC network's probabilities to text. Class 0 is the blank."""

from collections.abc import Sequence

import numpy as np


def best_path(probabilities: np.ndarray, alphabet: Sequence[str]) -> tuple[str, float]:
    """The text of (steps, classes) probabilities, and that of its least sure character."""
    classes, peaks = probabilities.argmax(axis=1).tolist(), probabilities.max(axis=1).tolist()
    characters, scores, last = [], list[float](), 0
    for index, peak in zip(classes, peaks, strict=True):
        if index and index == last:
            scores[-1] = max(scores[-1], peak)
        elif index:
            characters.append(alphabet[index - 1])
            scores.append(peak)
        last = index
    return " ".join("".join(characters).split()), min(scores, default=0.0)
