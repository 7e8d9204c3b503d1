"""Trains the forests of `rf-filter`, each on what the stages before it really produce."""

import logging
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from itertools import cycle
from typing import NamedTuple

import cv2
import numpy as np

from scenetext.core.arrays import Arrays
from scenetext.core.geometry import box_corners, extent_of, text_axes
from scenetext.core.mask_batch import load_batch
from scenetext.core.picture import Picture
from scenetext.core.records import Record
from scenetext.formats.truth import Sample, Truth
from scenetext.run.pipeline import Call, Overrides, recipe_calls
from scenetext.run.workers import ordered_map
from scenetext.stages.cold.clouds import equation_1_names
from scenetext.stages.cold.context import describe_context
from scenetext.stages.cold.filters import filter_components
from scenetext.stages.cold.forest import Forest, Forests
from scenetext.stages.cold.lines import describe_words
from scenetext.stages.cold.stage import describe_components
from scenetext.training.forest_fit import Examples, Growth, fit_forest, unseen_by
from scenetext.training.forest_labels import label_components, label_words
from scenetext.training.progress import reporting

log = logging.getLogger(__name__)
TURNS = [turn for angle in (90, -45, 60, -90, 30, -60, 45, -75) for turn in (0, 0, 0, 0, angle)]
"""Every fifth image is turned, since photographs seldom show steep text."""


@dataclass(frozen=True)
class Plan:
    component: Growth
    context: Growth | None
    line: Growth
    uses: Callable[[str], bool]
    turns: Sequence[float]
    judges_words: bool
    """Whether the line forest learns from each word, or from each line as a whole."""


_EQUATION_1 = frozenset(equation_1_names())
_PAPER = Growth(trees=10, depth=6, leaves=64, split_features=8, halves=False)
PLANS = {
    "cold": Plan(
        component=Growth(24, 18, 2000, split_features=10, leaf_rows=4, text_share=0.3),
        context=Growth(40, 18, 2000, split_features=14, leaf_rows=3),
        line=Growth(80, 18, 1000, split_features=16, leaf_rows=2),
        uses=lambda feature: feature not in _EQUATION_1,
        turns=TURNS,
        judges_words=True,
    ),
    "cold-paper": Plan(
        # Of the paper's 109,545 components, 25,980 are text.
        component=replace(_PAPER, text_share=0.24),
        context=None,
        line=_PAPER,
        uses=_EQUATION_1.__contains__,
        turns=[0],
        judges_words=False,
    ),
}


class Scene(NamedTuple):
    """A training image after the `cold` stage."""

    sample: Sample
    turn: float
    record: Record
    examples: Examples


def train_forests(
    folders: Sequence[Sequence[Sample]], recipe: str, overrides: Overrides, seed: int, jobs: int
) -> Forests:
    calls = recipe_calls(recipe, overrides)
    scenes = find_scenes(folders, calls[0], PLANS[recipe].turns, jobs)
    return fit_forests(scenes, PLANS[recipe], calls, seed, jobs)


def find_scenes(
    folders: Sequence[Sequence[Sample]], cold: Call, turns: Sequence[float], jobs: int
) -> list[Scene]:
    """A folder counts as the square root of its size, so that a large one drowns no other."""

    def scene_of(item: tuple[tuple[Sample, float], float]) -> Scene:
        (sample, weight), turn = item
        picture, truth = _turned(sample, turn)
        record = Record(
            recipe="cold", image=str(sample.image), width=picture.width, height=picture.height
        )
        cold.run(record, picture)
        table, polygons = describe_components(record)
        labels = label_components(truth, record.components, polygons)
        return Scene(sample, turn, record, Examples(table, labels, weight))

    items = [(sample, len(folder) ** -0.5) for folder in folders for sample in folder]
    found = ordered_map(scene_of, zip(items, cycle(turns)), jobs)
    return list(reporting(found, "finding components", len(items)))


def fit_forests(
    scenes: Sequence[Scene], plan: Plan, calls: Sequence[Call], seed: int, jobs: int
) -> Forests:
    def fit(role: str, images: list[Examples], growth: Growth) -> Forest:
        log.info("growing the %s forest on %d rows", role, sum(len(i.labels) for i in images))
        names = max((each.table.names for each in images), key=len)
        return fit_forest(images, [name for name in names if plan.uses(name)], growth, seed)

    component = fit("component", [scene.examples for scene in scenes], plan.component)
    context = None
    if plan.context is not None:
        context = fit("context", context_examples(scenes, component), plan.context)
    words = word_examples(scenes, component, context, calls, plan, jobs)
    return Forests(component, fit("line", words, plan.line), context)


def context_examples(scenes: Sequence[Scene], component: Forest) -> list[Examples]:
    images = []
    for index, (_, _, record, (own, labels, weight)) in enumerate(scenes):
        scores = unseen_by(component, index).vote(own)
        chosen, table = describe_context(record.components, load_batch(record), own, scores)
        images.append(Examples(table, labels[chosen], weight))
    return images


def word_examples(
    scenes: Sequence[Scene],
    component: Forest,
    context: Forest | None,
    calls: Sequence[Call],
    plan: Plan,
    jobs: int,
) -> list[Examples]:
    _, rf_filter, group_lines, _ = calls

    def examples_of(index: int) -> Examples:
        sample, turn, record, examples = scenes[index]
        record = detached(record)
        picture, truth = _turned(sample, turn)
        forests = component, context
        if plan.component.halves:
            forests = unseen_by(component, index), context and unseen_by(context, index)
        filter_components(record, *forests, rf_filter.options(record).component_score)
        group_lines.run(record, picture)
        words, table = describe_words(record, picture)
        if plan.judges_words:
            return Examples(table, label_words(truth, words), examples.weight)
        firsts = np.cumsum([0, *(len(line.words) for line in record.lines)])[:-1]
        return Examples(table.take(firsts), label_words(truth, record.lines), examples.weight)

    found = ordered_map(examples_of, range(len(scenes)), jobs)
    return list(reporting(found, "finding lines", len(scenes)))


def detached(record: Record) -> Record:
    """A copy whose lists and arrays the later stages may replace."""
    other = copy(record)
    other.stages, other.arrays = list(record.stages), Arrays()
    other.arrays.update(record.arrays)
    return other


def _turned(sample: Sample, angle: float) -> tuple[Picture, Truth]:
    picture, truth = sample.picture(), sample.truth
    if not angle:
        return picture, truth
    frame = extent_of(box_corners(picture.bounds), -angle)
    axes, corner = text_axes(-angle), np.array([frame.start, frame.top])
    shift = axes.sum(axis=1) / 2 - corner - 0.5  # OpenCV addresses pixel centres.
    size = round(frame.length), round(frame.height)
    pixels = cv2.warpAffine(picture.view().pixels, np.column_stack([axes, shift]), size)
    regions = [
        replace(region, polygon=(region.polygon @ axes.T - corner).astype(np.float32))
        for region in truth.regions
    ]
    return Picture.of(pixels), Truth(regions, truth.level)
