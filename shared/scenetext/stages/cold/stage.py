"""The `cold` stage."""

import numpy as np

from scenetext.core.errors import InputError
from scenetext.core.mask_batch import store_batch
from scenetext.core.masks import load_features, store_features
from scenetext.core.picture import Picture
from scenetext.core.records import Component, Record
from scenetext.stages.cold.candidates import find_candidates
from scenetext.stages.cold.clouds import MAX_K, equation_1, equation_1_names
from scenetext.stages.cold.contours import Polygons
from scenetext.stages.cold.forest import Table
from scenetext.stages.cold.options import ColdOptions


def run(record: Record, picture: Picture, options: ColdOptions) -> None:
    """The candidates replace the record's components, words and lines."""
    found = find_candidates(picture, options)
    ids = range(record.next_id, record.next_id + len(found.features))
    record.next_id, record.words, record.lines = ids.stop, [], []
    boxes = found.masks.boxes(record.width, record.height).tolist()
    record.components = [Component(id=i, box=tuple(b)) for i, b in zip(ids, boxes, strict=True)]
    if options.shapes == "ink":
        for component, width, color, is_dark in zip(
            record.components,
            (found.ink.stroke_widths / found.masks.scales).round(1).tolist(),
            found.ink.colors.round().astype(int).tolist(),
            found.ink.is_dark.tolist(),
            strict=True,
        ):
            component.stroke_width, component.color = width, tuple(color)
            component.polarity = "dark" if is_dark else "light"
    store_batch(record, found.masks)
    store_features(record, "cold", ids, found.features)
    record.arrays["cold"] |= {"names": np.array(found.names), **found.polygons._asdict()}


def load_candidates(record: Record, ids: list[int]) -> tuple[Table, Polygons]:
    """The features and dominant points that `cold` stored for some components."""
    values = load_features(record, "cold", ids)
    bundle = record.arrays["cold"]
    if not {"names", "points", "counts"} <= bundle.keys():
        raise InputError(f"{record.image}: the arrays of `cold` are incomplete")
    polygons = Polygons(bundle["points"], bundle["counts"])
    rows = np.searchsorted(bundle["ids"], ids)
    return Table(bundle["names"].tolist(), values), polygons.take(rows)


def describe_components(record: Record, max_k: int = MAX_K) -> tuple[Table, Polygons]:
    """What `cold` stored for the record's components, and Eq. 1 of their dominant points."""
    table, polygons = load_candidates(record, [component.id for component in record.components])
    values = equation_1(polygons, np.ones(len(polygons.counts), np.int64), max_k)
    return table.beside(Table(equation_1_names(max_k), values.astype(np.float16))), polygons
