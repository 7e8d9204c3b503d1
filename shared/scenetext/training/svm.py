"""Trains the character classifier of `svm-filter`."""

import logging
from collections.abc import Sequence
from dataclasses import astuple

import numpy as np
from tqdm import tqdm

from scenetext.core.errors import InputError
from scenetext.formats.truth import Sample
from scenetext.run.pipeline import Overrides, run_recipe
from scenetext.run.workers import ordered_map
from scenetext.stages.stroke.options import GradfeatOptions
from scenetext.stages.stroke.svm import Svm
from scenetext.training.svm_examples import Examples, examples_of
from scenetext.training.svm_fit import fit_budgeted, fit_exact

log = logging.getLogger(__name__)

PAPER_EXAMPLES = {True: 2165, False: 2389}
"""How many characters and non-characters the paper trains on."""
_MOST_OTHERS = 300  # From one image: a hedge alone has thousands, all alike.


def train_svm(
    folders: Sequence[Sequence[Sample]],
    recipe: str,
    overrides: Overrides,
    vectors: int,
    seed: int,
    jobs: int,
) -> Svm:
    examples, weights, gradfeat = collect(folders, recipe, overrides, seed, jobs)
    characters = int(examples.is_character.sum())
    log.info("%d characters and %d other components", characters, len(weights) - characters)
    if min(characters, len(weights) - characters) < 2:
        raise InputError("too little to train on: it takes labelled text, and some that is not")
    random = np.random.default_rng(seed)
    if recipe == "stroke-paper":
        chosen = np.concatenate(
            [
                random.permutation(np.flatnonzero(examples.is_character == kind))[:count]
                for kind, count in PAPER_EXAMPLES.items()
            ]
        )
        fitted = fit_exact(Examples(examples.features[chosen], examples.is_character[chosen]))
    else:
        fitted = fit_budgeted(examples, weights, vectors, random)
    return Svm(*fitted, feature_options=np.array(astuple(gradfeat)))


def collect(
    folders: Sequence[Sequence[Sample]], recipe: str, overrides: Overrides, seed: int, jobs: int
) -> tuple[Examples, np.ndarray, GradfeatOptions]:
    """The examples, their weights, and the options that made their features.

    In each class a folder counts as the square root of its size, so that it drowns no other.
    """

    def examine(sample: Sample) -> tuple[Examples, GradfeatOptions]:
        record = run_recipe(sample.picture(), recipe, overrides, steps=3)
        features, is_character = examples_of(sample.truth, record)
        others = np.random.default_rng(seed).permutation(np.flatnonzero(~is_character))
        kept = np.concatenate([np.flatnonzero(is_character), others[:_MOST_OTHERS]])
        options = GradfeatOptions(**record.stages[-1]["options"])
        return Examples(features[kept], is_character[kept]), options

    found, weights = [], []
    for samples in folders:
        results = list(tqdm(ordered_map(examine, samples, jobs), total=len(samples), disable=None))
        found += [examples for examples, _ in results]
        kinds = np.concatenate([examples.is_character for examples, _ in results]).astype(int)
        weights.append(len(samples) ** 0.5 / np.bincount(kinds)[kinds])
    examples = Examples(*map(np.concatenate, zip(*found, strict=True)))
    return examples, np.concatenate(weights), results[-1][1]
