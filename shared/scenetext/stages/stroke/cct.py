"""The `cct` stage."""

import math
from itertools import pairwise

import numpy as np

from scenetext.core.boxes import nms, pairs_with_iou
from scenetext.core.geometry import text_axes
from scenetext.core.mask_batch import MaskBatch, load_batch, store_batch
from scenetext.core.picture import Picture
from scenetext.core.records import Component, Record
from scenetext.stages.characters.segmentation import segment_words
from scenetext.stages.grouping.component_chains import Chain, chain_components
from scenetext.stages.grouping.component_lines import evidence, line_angle
from scenetext.stages.grouping.component_shapes import Shapes
from scenetext.stages.stroke.growth import INK_FIELDS, ColorRule, SearchLimits, describe, search
from scenetext.stages.stroke.options import CctOptions
from scenetext.stages.stroke.regions import Regions
from scenetext.stages.stroke.sites import sites, state_ink

_THIRD_CHANNEL_SLACK = 5.0  # Section 3.3 (2).
_DUPLICATE_OVERLAP = 0.5

Route = tuple[float, float, float]
"""A unit vector, and the full-size pixels that lie free in that direction."""


def run(record: Record, picture: Picture, options: CctOptions) -> None:
    if record.works_by_words():
        segment_words(record, picture, options)
    elif record.components:
        _complete_lines(record, picture, options)


def _complete_lines(record: Record, picture: Picture, options: CctOptions) -> None:
    known = load_batch(record)
    shapes = Shapes.of(known)
    routes: list[list[Route]] = [[] for _ in record.components]
    line_of = np.zeros(len(routes), int)
    for line, chain in enumerate(chain_components(record.components, shapes, options), start=1):
        if options.link == "stroke-paper":  # The other rules chain everything afresh later.
            line_of[chain.members] = line
        if evidence(chain.members, record.components) >= options.basic_evidence:
            for member, route in _routes(chain, shapes, options):
                routes[member].append(route)
    rule = ColorRule(options.rule == "contrast", float(options.tolerance), _THIRD_CHANNEL_SLACK)
    limits = SearchLimits(float(options.reach), float(options.height_ratio), float(options.offset))
    batches, inks, bases = [], [np.zeros((0, INK_FIELDS))], []
    for view, positions in sites(record, picture, known):
        starts = [position for position in positions for _ in routes[position]]
        ways = np.array([route for position in positions for route in routes[position]])
        if starts:
            ways[:, 2] = np.minimum(ways[:, 2] * view.scale, sum(view.pixels.shape))
            points, found = search(
                view.pixels, *Regions.of(known.take(starts), view), ways, rule, limits
            )
            recovered = Regions(points, found[:, :2].astype(np.int64))
            batches.append(recovered.masks(view))
            inks.append(describe(view.pixels, *recovered))
            bases += [starts[base] for base in found[:, 2].tolist()]
    masks = MaskBatch.joined(batches)
    kept = _not_yet_known(record, masks, np.concatenate([line_of, line_of[bases]]))
    added = [
        Component(
            id=record.new_id(), box=basic.box, polarity=basic.polarity, recovered_from=basic.id
        )
        for basic in (record.components[bases[index]] for index in kept)
    ]
    state_ink(added, record, masks.take(kept), np.concatenate(inks)[kept])
    record.components += added
    store_batch(record, MaskBatch.joined([known, masks.take(kept)]))


def _routes(chain: Chain, shapes: Shapes, options: CctOptions) -> list[tuple[int, Route]]:
    """Where to search: before the first member, in the wide gaps, and after the last."""
    along = text_axes(line_angle(shapes, chain) if options.max_tilt else 0)[0]
    x, y = along.tolist()
    routes = [(chain.members[0], (-x, -y, math.inf)), (chain.members[-1], (x, y, math.inf))]
    positions = shapes.rims[chain.members] @ along
    spans = zip(positions.min(axis=1).tolist(), positions.max(axis=1).tolist(), strict=True)
    for member, (left, right) in zip(chain.members, pairwise(spans), strict=False):
        gap = right[0] - left[1]
        if options.rule == "contrast" or gap > 0.5 * max(left[1] - left[0], right[1] - right[0]):
            routes.append((member, (x, y, gap)))
    return routes


def _not_yet_known(record: Record, masks: MaskBatch, lines: np.ndarray) -> np.ndarray:
    """Which masks repeat nothing in their own line. `lines` covers the known ones first."""
    known = np.array([component.box for component in record.components])
    boxes = np.vstack([known, masks.boxes(record.width, record.height)])
    pairs, overlap = pairs_with_iou(boxes)
    rivals = pairs[
        :, (overlap > _DUPLICATE_OVERLAP) & (pairs[1] >= len(known)) & np.equal(*lines[pairs])
    ]
    return nms(rivals, np.arange(len(boxes)))[len(known) :] - len(known)
