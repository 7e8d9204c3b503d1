"""Trains the character classifier of `svm-filter`."""

import logging
from collections.abc import Sequence
from dataclasses import astuple

import numpy as np

from scenetext.core.errors import InputError
from scenetext.core.records import Record
from scenetext.formats.truth import Sample
from scenetext.run.pipeline import Overrides, recipe_calls, run_recipe
from scenetext.run.workers import ordered_map
from scenetext.stages.stroke.options import GradfeatOptions
from scenetext.stages.stroke.svm import Svm, load_svm
from scenetext.training.progress import reporting
from scenetext.training.recipe_scores import was_replaced
from scenetext.training.svm_examples import SvmExamples, examples_of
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
        fitted = fit_exact(SvmExamples(examples.features[chosen], examples.is_character[chosen]))
    else:
        fitted = fit_budgeted(examples, weights, vectors, random)
    return Svm(*fitted, feature_options=np.array(astuple(gradfeat)))


def collect(
    folders: Sequence[Sequence[Sample]], recipe: str, overrides: Overrides, seed: int, jobs: int
) -> tuple[SvmExamples, np.ndarray, GradfeatOptions]:
    """The examples, their weights, and the options that made their features.

    In each class a folder counts as the square root of its size, so that it drowns no other.
    """

    def examine(sample: Sample) -> tuple[SvmExamples, GradfeatOptions]:
        record = run_recipe(sample.picture(), recipe, overrides, steps=3)
        features, is_character = examples_of(sample.truth, record)
        others = np.random.default_rng(seed).permutation(np.flatnonzero(~is_character))
        kept = np.concatenate([np.flatnonzero(is_character), others[:_MOST_OTHERS]])
        options = GradfeatOptions(**record.stages[-1]["options"])
        return SvmExamples(features[kept], is_character[kept]), options

    found, weights = [], []
    for samples in folders:
        results = list(
            reporting(ordered_map(examine, samples, jobs), "finding components", len(samples))
        )
        found += [examples for examples, _ in results]
        kinds = np.concatenate([examples.is_character for examples, _ in results]).astype(int)
        weights.append(len(samples) ** 0.5 / np.bincount(kinds)[kinds])
    examples = SvmExamples(*map(np.concatenate, zip(*found, strict=True)))
    return examples, np.concatenate(weights), results[-1][1]


def report_scores(
    samples: Sequence[Sample], recipe: str, overrides: Overrides, model: str, jobs: int
) -> None:
    """Log what the recipe's own model and `model` keep and drop, and the threshold to use."""
    if not samples:
        return

    def examine(sample: Sample) -> SvmExamples:
        return examples_of(sample.truth, run_recipe(sample.picture(), recipe, overrides, steps=3))

    found = reporting(ordered_map(examine, samples, jobs), "validating", len(samples))
    features, is_character = map(np.concatenate, zip(*found, strict=True))
    if is_character.all() or not is_character.any():
        log.warning("no scores: the validation images must yield characters and other components")
        return
    usual = recipe_calls(recipe, overrides)[3].options(Record(recipe=recipe, image=""))

    def rates(scores: np.ndarray, threshold: float) -> tuple[float, float]:
        kept = scores >= threshold
        return 100 * kept[is_character].mean(), 100 - 100 * kept[~is_character].mean()

    outcome = "keeps %.1f%% of characters and drops %.1f%% of other components"
    for when, name in (("before", usual.model), ("after", model)):
        if when == "before" and was_replaced(name, model):
            continue
        if load_svm(name).gradfeat != load_svm(model).gradfeat:
            log.info("%s: no score, since %s takes other features", when, name)
            continue
        scores = load_svm(name).scores(features)
        log.info(f"%s, %s {outcome}", when, name, *rates(scores, usual.min_score))
    # Of equally good thresholds, the one nearest to the recipe's.
    trials = sorted(np.arange(1, 20) / 20, key=lambda each: abs(each - usual.min_score))
    best = max(trials, key=lambda each: sum(rates(scores, each)))
    flags = f"--model {model} --min-score {best:g}"
    log.info(f"use `svm-filter %s`: it {outcome}", flags, *rates(scores, best))
