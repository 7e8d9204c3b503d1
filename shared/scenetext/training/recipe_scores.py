"""How a recipe scores on validation images with a newly trained model."""

import logging
from collections.abc import Sequence

from scenetext.core.records import Record
from scenetext.core.stage import flag_of, model_path
from scenetext.formats.truth import Level, Sample
from scenetext.run.pipeline import Overrides, recipe_calls, run_recipe
from scenetext.run.workers import ordered_map
from scenetext.scoring.counts import Counts
from scenetext.scoring.sweep import THRESHOLDS, sweep_scores
from scenetext.training.progress import reporting

log = logging.getLogger(__name__)


def report_recipe_scores(
    samples: Sequence[Sample],
    recipe: str,
    overrides: Overrides,
    model: str,
    threshold: str,
    *,
    step: int = -1,
    before: str | None = None,
    level: Level | None = None,
    jobs: int = 0,
) -> None:
    """Log DetEval with the earlier model and with `model`, and the best `threshold` option.

    Both belong to the recipe's `step`. The earlier model is `before`, or else the recipe's own.
    """
    if not samples:
        return
    call = recipe_calls(recipe, overrides)[step]
    stage, usual = call.stage.name, call.options(Record(recipe=recipe, image=""))
    at_usual = min(THRESHOLDS, key=lambda each: abs(each - getattr(usual, threshold)))
    for when, name in (("before", before or usual.model), ("after", model)):
        if when == "before" and was_replaced(name, model):
            continue
        values = {**overrides, f"{stage}.model": name, f"{stage}.{threshold}": 0}

        def detect(sample: Sample, values: Overrides = values) -> Record:
            return run_recipe(sample.picture(), recipe, values)

        records = reporting(ordered_map(detect, samples, jobs), f"validating {name}", len(samples))
        truths = (sample.truth for sample in samples)
        sweep = sweep_scores(zip(truths, records, strict=True), "deteval", level)
        counts = sweep.counts[THRESHOLDS.index(at_usual)]
        log.info("%s, `%s` with %s: DetEval %s", when, recipe, name, _rates(counts))
    best, counts = sweep.best
    flags = f"--model {model} {flag_of(threshold)} {best:g}"
    log.info("use `%s %s`: %s on %d images", stage, flags, _rates(counts), len(samples))


def was_replaced(before: str, after: str) -> bool:
    if same := model_path(before).samefile(model_path(after)):
        log.info("before: no score, since %s has just been replaced", before)
    return same


def _rates(counts: Counts) -> str:
    return f"precision {counts.precision:.1%}, recall {counts.recall:.1%}, F {counts.f:.1%}"
