"""The `sce` stage."""

import math
from collections import Counter

import numpy as np

from scenetext.core.boxes import nms, pairs_with_iou
from scenetext.core.mask_batch import MaskBatch, load_batch, store_batch
from scenetext.core.picture import Picture
from scenetext.core.records import Component, Record
from scenetext.stages.stroke.growth import INK_FIELDS, ColorRule, describe, extend
from scenetext.stages.stroke.options import SceOptions
from scenetext.stages.stroke.regions import Regions
from scenetext.stages.stroke.sites import sites, state_ink

_MIN_SIDE = 7
_MAX_ELONGATION = 15
_DUPLICATE_OVERLAP = 0.8


def run(record: Record, picture: Picture, options: SceOptions) -> None:
    rule = ColorRule(options.rule == "contrast", float(options.tolerance), math.inf)
    seeds = load_batch(record)
    is_light = np.array([each.polarity == "light" for each in record.components], np.int64)
    batches, inks, sources = [], [np.zeros((0, INK_FIELDS))], [np.zeros(0, int)]
    for view, positions in sites(record, picture, seeds):
        # The largest seeds go first: they know their colour best, and absorb the fragments.
        sizes = seeds.windows[positions, 2:].prod(axis=1)
        order = np.array(positions)[np.argsort(-sizes, kind="stable")]
        points, found = extend(
            view.pixels,
            *Regions.of(seeds.take(order), view),
            is_light[order],
            rule,
            float(options.growth),
            float(options.min_contrast),
        )
        grown = Regions(points, found[:, :2].astype(np.int64))
        batches.append(grown.masks(view))
        inks.append(describe(view.pixels, *grown))
        sources.append(order[found[:, 2]])
    masks, source = MaskBatch.joined(batches), np.concatenate(sources)
    kept = _worth_keeping(record, masks, source)
    masks = masks.take(kept)
    record.keep_components(_heirs(record, source[kept].tolist()))
    state_ink(record.components, record, masks, np.concatenate(inks)[kept])
    store_batch(record, masks)


def _worth_keeping(record: Record, masks: MaskBatch, source: np.ndarray) -> np.ndarray:
    """Leave out specks, rules, and the coarser of two readings of the same ink."""
    longer, shorter = masks.windows[:, 2:].max(axis=1), masks.windows[:, 2:].min(axis=1)
    shaped = np.flatnonzero((longer >= _MIN_SIDE) & (longer <= _MAX_ELONGATION * shorter))
    pairs, overlap = pairs_with_iou(masks.take(shaped).boxes(record.width, record.height))
    pairs = pairs[:, overlap > _DUPLICATE_OVERLAP]
    seeds = [[record.components[seed] for seed in side] for side in source[shaped[pairs]].tolist()]
    alike = [(a.polarity, a.word) == (b.polarity, b.word) for a, b in zip(*seeds, strict=True)]
    rank = np.argsort(np.argsort(-masks.scales[shaped], kind="stable"))
    kept: np.ndarray = shaped[nms(pairs[:, np.array(alike, bool)], rank)]
    return kept


def _heirs(record: Record, sources: list[int]) -> list[Component]:
    """A seed that grew into one region carries on, and the parts of any other are new."""
    parts, heirs = Counter(sources), []
    for source in sources:
        seed = record.components[source]
        if parts[source] > 1:
            seed = Component(
                id=record.new_id(),
                box=seed.box,
                parents=[seed.id],
                polarity=seed.polarity,
                word=seed.word,
            )
        heirs.append(seed)
    return heirs
