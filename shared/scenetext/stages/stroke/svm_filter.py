"""The `svm-filter` stage. It needs no kernels, so in a pipe it starts without numba."""

from dataclasses import asdict

import numpy as np

from scenetext.core.errors import UsageError
from scenetext.core.mask_batch import load_batch, store_batch
from scenetext.core.masks import load_features, store_features
from scenetext.core.picture import Picture
from scenetext.core.records import Record
from scenetext.core.stage import flag_of
from scenetext.stages.stroke.options import SvmFilterOptions
from scenetext.stages.stroke.svm import load_svm


def run(record: Record, picture: Picture, options: SvmFilterOptions) -> None:
    svm = load_svm(options.model)
    trained = asdict(svm.gradfeat)
    used = [entry for entry in record.stages if entry["name"] == "gradfeat"]
    if used and used[-1].get("options", trained) != trained:
        flags = " ".join(f"{flag_of(name)} {value:g}" for name, value in trained.items())
        raise UsageError(f"the model {options.model} needs the features of `gradfeat {flags}`")
    features = load_features(record, "gradfeat", [each.id for each in record.components])
    scores = svm.scores(features).round(3)
    for component, score in zip(record.components, scores.tolist(), strict=True):
        component.score = score
    kept = np.flatnonzero(scores >= options.min_score)
    if len(kept) < len(scores):
        masks = load_batch(record).take(kept)
        record.keep_components([record.components[position] for position in kept])
        store_batch(record, masks)
        store_features(record, "gradfeat", [each.id for each in record.components], features[kept])
