"""The `gradfeat` stage."""

import numpy as np

from scenetext.core.mask_batch import load_batch
from scenetext.core.masks import store_features
from scenetext.core.picture import Picture
from scenetext.core.records import Record
from scenetext.stages.stroke.gradients import FEATURES, gradient_features, normalised_patches
from scenetext.stages.stroke.options import GradfeatOptions
from scenetext.stages.stroke.sites import sites

_PATCHES_AT_ONCE = 128


def run(record: Record, picture: Picture, options: GradfeatOptions) -> None:
    masks = load_batch(record)
    features = np.empty((len(record.components), FEATURES), np.float16)
    for view, positions in sites(record, picture, masks):
        for start in range(0, len(positions), _PATCHES_AT_ONCE):
            some = positions[start : start + _PATCHES_AT_ONCE]
            patches = normalised_patches(view, masks.take(some), options.margin, options.mask_share)
            features[some] = gradient_features(patches, options.power)
    store_features(record, "gradfeat", [each.id for each in record.components], features)
