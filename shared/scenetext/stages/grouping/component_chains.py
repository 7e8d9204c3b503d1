"""Chains of components that run in one direction. Each component ends up in at most one."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from scenetext.core.boxes import nms, overlapping_pairs
from scenetext.core.records import Component
from scenetext.stages.grouping.component_links import Links, find_links
from scenetext.stages.grouping.component_options import ComponentLinkOptions
from scenetext.stages.grouping.component_shapes import QUARTER, STEP, Shapes

_RUN_TOGETHER_COST = 0.3
_TILT_PRIOR = 0.75
"""The score of a tilted chain beside a horizontal one, so that paragraphs are read in rows."""


class Chain(NamedTuple):
    members: list[int]
    """Positions in the list of components, in order along the line."""
    angle: int
    """To the nearest step."""
    qualities: Sequence[float] = ()
    """Of the links between the members, while chains compete for them."""

    @property
    def score(self) -> float:
        mean = sum(self.qualities) / len(self.qualities)
        return mean * math.log(len(self.members) + 1) * (_TILT_PRIOR if self.angle else 1)

    @property
    def shows_direction(self) -> bool:
        """Any two things lie on some line, so a steep one takes three."""
        return len(self.members) >= (2 if abs(self.angle) <= STEP else 3)


def chain_components(
    components: Sequence[Component], shapes: Shapes, options: ComponentLinkOptions
) -> list[Chain]:
    """A component left over is a chain of one, unless it duplicates a better one."""
    if options.link == "stroke-paper":
        return _stroke_paper_lines(components, shapes, options)
    among = distinct(components, shapes, np.arange(len(components)))
    links = find_links(components, shapes, among, options)
    chains = _best_first(links, among)
    return _connected(chains, links, shapes) if options.link == "cold-paper" else chains


def _stroke_paper_lines(
    components: Sequence[Component], shapes: Shapes, options: ComponentLinkOptions
) -> list[Chain]:
    """Section 3.3 (1): from the left, a line goes on to the first free character that fits.

    What `cct` recovered takes no part in that. It joins the line from which it was found, since
    section 3.4 splits those same lines into words.
    """
    basics = {each.id: at for at, each in enumerate(components) if each.recovered_from is None}
    recovered, others = defaultdict[int, list[int]](list), list[int]()
    for position, component in enumerate(components):
        basic = basics.get(component.recovered_from)  # type: ignore[arg-type]
        (others if basic is None else recovered[basic]).append(position)
    among = distinct(components, shapes, np.array(others, int))
    links = find_links(components, shapes, among, options)
    centres, neighbours = shapes.centres(np.arange(len(components)), 0), defaultdict(list)
    order = np.argsort(centres[links.second], kind="stable")
    for first, second in np.array(links[:2]).T[order].tolist():
        neighbours[first].append(second)
    free, chains = set(among.tolist()), []
    for head in sorted(among.tolist(), key=centres.__getitem__):
        if head in free:
            members = [head]
            while fitting := [each for each in neighbours[members[-1]] if each in free]:
                members.append(fitting[0])
            free.difference_update(members)
            members += [each for basic in members for each in recovered[basic]]
            chains.append(Chain(sorted(members, key=centres.__getitem__), 0))
    return chains


def _connected(chains: list[Chain], links: Links, shapes: Shapes) -> list[Chain]:
    """Eq. 2 groups a candidate that is linked to any member of a line, not only to its last."""
    owners = {member: chain for chain in chains for member in chain.members}
    order = np.argsort(-links.quality, kind="stable")
    for first, second, direction in np.array(links[:3]).T[order].tolist():
        small, large = sorted((owners[second], owners[first]), key=lambda each: len(each.members))
        in_line = len(small.members) == 1 or abs(small.angle - large.angle) <= STEP
        if small is not large and large.qualities and large.angle == direction * STEP and in_line:
            owners |= dict.fromkeys(small.members, large)
            large.members.extend(small.members)
            small.members.clear()
    return [
        Chain(np.array(members)[shapes.centres(members, angle // STEP).argsort()].tolist(), angle)
        for members, angle, _ in chains
        if members
    ]


def _best_first(links: Links, among: np.ndarray) -> list[Chain]:
    """Chain them in every direction, then let the best chains claim their members first."""
    waiting = [(-chain.score, chain) for chain in _paths(links) if chain.shows_direction]
    heapq.heapify(waiting)
    free, chains = set(among.tolist()), []
    while waiting:
        _, chain = heapq.heappop(waiting)
        if free.issuperset(chain.members):
            free.difference_update(chain.members)
            chains.append(chain)
        elif not free.isdisjoint(chain.members):
            for rest in _free_runs(chain, free):
                if rest.shows_direction:
                    heapq.heappush(waiting, (-rest.score, rest))
    return chains + [Chain([member], 0) for member in sorted(free)]


def distinct(components: Sequence[Component], shapes: Shapes, among: np.ndarray) -> np.ndarray:
    """Those of the positions `among` that are not another reading of a better one's ink."""
    pairs = among[overlapping_pairs(shapes.boxes()[among])].T
    polarity = np.array([each.polarity or "" for each in components], str)[pairs]
    same = polarity[0] == polarity[1]
    # The upright boxes of tilted letters overlap, so look along the diagonal as well.
    for direction in (0, QUARTER // 2):
        boxes = shapes.boxes(direction)[pairs]
        sizes = boxes[..., 2:] - boxes[..., :2]
        shared = (boxes[..., 2:].min(axis=0) - boxes[..., :2].max(axis=0)).clip(0)
        same &= shared.prod(axis=1) > 0.7 * sizes.prod(axis=2).min(axis=0)
        if direction == 0:
            same &= (shared / sizes.max(axis=0)).max(axis=1) > 0.6
    sizes = shapes.boxes()[:, 2:] - shapes.boxes()[:, :2]
    # Letters that ran together score as well as each of them does, but say less.
    run_together = (sizes[:, 0] / sizes[:, 1] - 1).clip(0, 1)
    scores = np.array([each.score or 0 for each in components]) - _RUN_TOGETHER_COST * run_together
    rank = np.argsort(np.lexsort((-sizes.prod(axis=1), -scores)))
    return np.intersect1d(nms(pairs[:, same], rank), among)


def _paths(links: Links) -> Iterator[Chain]:
    """In each direction, give every component its best free neighbour on either side."""
    order = np.lexsort((-links.quality, links.direction))
    rows = zip(*(column[order].tolist() for column in links), strict=True)
    for direction, group in groupby(rows, key=lambda row: row[2]):
        following: dict[int, tuple[int, float]] = {}
        followers = set()
        for first, second, _, quality in group:
            if first not in following and second not in followers:
                following[first] = second, quality
                followers.add(second)
        for head in following.keys() - followers:
            members, qualities = [head], []
            while step := following.get(members[-1]):
                members.append(step[0])
                qualities.append(step[1])
            yield Chain(members, direction * STEP, qualities)


def _free_runs(chain: Chain, free: set[int]) -> Iterator[Chain]:
    start = 0
    for is_free, run in groupby(chain.members, key=free.__contains__):
        members = list(run)
        if is_free:
            yield Chain(members, chain.angle, chain.qualities[start : start + len(members) - 1])
        start += len(members)
