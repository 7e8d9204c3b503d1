"""Features at line level: a row for each word, holding its own features and its line's."""

from collections.abc import Sequence

import numpy as np

from scenetext.core.picture import Picture
from scenetext.core.records import Component, Record, Word
from scenetext.stages.cold.clouds import (
    MAX_K,
    equation_1,
    equation_1_names,
    spread_features,
    spread_names,
)
from scenetext.stages.cold.forest import Table
from scenetext.stages.cold.stage import load_candidates
from scenetext.stages.cold.texture import TEXTURE_NAMES, word_texture

_VARIED = ("aspect", "fill", "compactness", "contrast", "upright_edges")
"""Letters differ in shape and agree in contrast. Windows and railings agree in both."""


class _Groups:
    """Sums over consecutive rows, `counts[i]` of them in group i."""

    def __init__(self, counts: Sequence[int] | np.ndarray) -> None:
        self.counts = np.asarray(counts)
        self.starts = np.cumsum(self.counts) - self.counts

    def reduce(self, operation: np.ufunc, values: np.ndarray) -> np.ndarray:
        return operation.reduceat(values, self.starts)

    def mean(self, values: np.ndarray) -> np.ndarray:
        return (self.reduce(np.add, values).T / self.counts).T

    def deviation(self, values: np.ndarray) -> np.ndarray:
        return np.sqrt(np.maximum(self.mean(values**2) - self.mean(values) ** 2, 0))

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Each group's value, once for each of its rows."""
        return np.repeat(values, self.counts, axis=0)


def describe_words(record: Record, picture: Picture) -> tuple[list[Word], Table]:
    """The words of the record's lines that hold components from `cold`, and their features."""
    measured = set(record.arrays["cold"]["ids"].tolist()) if "cold" in record.arrays else None
    by_id = {c.id: c for c in record.components if measured is None or c.id in measured}
    known = {w.id: w for w in record.words if not by_id.keys().isdisjoint(w.components)}
    lines = [
        kept for line in record.lines if (kept := [known[i] for i in line.words if i in known])
    ]
    words = [word for line in lines for word in line]
    if not words:
        return [], Table([], np.zeros((0, 0), np.float16))
    members = [[by_id[key] for key in word.components if key in by_id] for word in words]
    components = [component for group in members for component in group]
    own, polygons = load_candidates(record, [component.id for component in components])
    in_word, in_line = _Groups([len(m) for m in members]), _Groups([len(line) for line in lines])
    along_line = _Groups(in_line.reduce(np.add, in_word.counts))
    angles = np.array([word.angle for word in words])
    polygons = polygons.levelled(in_word.spread(angles))
    boxes = polygons.boxes

    of_word = _regularity(in_word, components, boxes, own)
    of_line = _regularity(along_line, components, boxes, own)
    spreads = spread_features(polygons, along_line.counts, of_line["height"])
    clouds = np.hstack([equation_1(polygons, along_line.counts), spreads])
    columns = dict(zip(equation_1_names() + spread_names(), in_line.spread(clouds).T, strict=True))
    columns |= {f"word_{name}": values for name, values in of_word.items()}
    columns |= {f"line_{name}": in_line.spread(values) for name, values in of_line.items()}
    columns["tilt"] = np.abs(angles)
    columns["words"] = in_line.spread(in_line.counts)
    columns["height_in_line"] = of_word["height"] / columns["line_height"]
    ink = own.names[3 * MAX_K :]
    means = in_word.mean(own.select(ink)).T
    columns |= {f"mean_{name}": values for name, values in zip(ink, means, strict=True)}
    textures = [
        word_texture(picture, word.polygon, dark=group[0].polarity == "dark")
        for word, group in zip(words, members, strict=True)
    ]
    columns |= dict(zip(TEXTURE_NAMES, np.array(textures).T, strict=True))
    return words, Table.of(columns)


def _regularity(
    groups: _Groups, components: Sequence[Component], boxes: np.ndarray, own: Table
) -> dict[str, np.ndarray]:
    """How well the members of each group score, line up and match. `boxes` are levelled."""
    scores = np.array([0.5 if each.score is None else each.score for each in components])
    strokes = np.array([each.stroke_width or 1 for each in components])
    colors = np.array([each.color or (0, 0, 0) for each in components], float)
    start, top, end, bottom = boxes.T
    length = groups.reduce(np.maximum, end) - groups.reduce(np.minimum, start)
    height = groups.reduce(np.maximum, bottom) - groups.reduce(np.minimum, top)
    gaps = start - np.roll(end, 1)
    gaps[groups.starts] = 0
    varied = groups.deviation(np.log(own.select(_VARIED) + 0.05).astype(float)).T
    return {
        "members": groups.counts,
        "evidence": groups.reduce(np.add, scores),
        "weighted_evidence": groups.reduce(np.add, scores * (end - start)) / height,
        "score": groups.mean(scores),
        "best_score": groups.reduce(np.maximum, scores),
        "worst_score": groups.reduce(np.minimum, scores),
        "height": height,
        "aspect": length / height,
        "cover": groups.reduce(np.add, (end - start) * (bottom - top)) / (length * height),
        "gap": groups.mean(gaps) / height,
        "widest_gap": groups.reduce(np.maximum, gaps) / height,
        "tops": groups.deviation(top) / height,
        "bottoms": groups.deviation(bottom) / height,
        "heights": groups.deviation(bottom - top) / height,
        "stroke": groups.mean(strokes) / height,
        "strokes": groups.deviation(np.log(strokes)),
        "colors": groups.deviation(colors).sum(axis=1),
        **{f"varied_{name}": values for name, values in zip(_VARIED, varied, strict=True)},
    }
