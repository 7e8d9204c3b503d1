"""Labelled features for the character classifier, from what `swt | sce` really find."""

from typing import NamedTuple

import numpy as np

from scenetext.core.mask_batch import load_batch
from scenetext.core.masks import load_features
from scenetext.core.records import Record
from scenetext.formats.truth import Truth
from scenetext.stages.cold.contours import Polygons
from scenetext.stages.grouping.component_shapes import TURN, Shapes
from scenetext.training.forest_labels import OTHER, TEXT, UNSURE, label_components


class SvmExamples(NamedTuple):
    features: np.ndarray
    """float16 (n, 200)."""
    is_character: np.ndarray


def examples_of(truth: Truth, record: Record) -> SvmExamples:
    """The components of a record that has been through `gradfeat`, less the doubtful ones."""
    labels = label_record(truth, record)
    features = load_features(record, "gradfeat", [each.id for each in record.components])
    return SvmExamples(features[labels != UNSURE], labels[labels != UNSURE] == TEXT)


def label_record(truth: Truth, record: Record) -> np.ndarray:
    """Judge components by the labelled words, and by the characters' pixels if there are any."""
    masks = load_batch(record)
    rims = Polygons(Shapes.of(masks).rims.reshape(-1, 2), np.full(len(masks.starts), TURN))
    labels = label_components(truth, record.components, rims)
    owners = truth.character_mask()
    if owners is None or owners.shape != (record.height, record.width):
        return labels
    areas = np.bincount(owners[owners > 0], minlength=1)
    for index, component in enumerate(record.components):
        left, top, right, bottom = component.box
        window = owners[top:bottom, left:right]
        if not window.any():
            labels[index] = UNSURE if labels[index] == UNSURE else OTHER
            continue
        under = window[masks.mask(index).filling(component.box)]
        characters, covered = np.unique(under[under > 0], return_counts=True)
        on_ink = np.count_nonzero(under) / max(len(under), 1)
        completeness = covered @ (covered / areas[characters]) / max(covered.sum(), 1)
        if on_ink < 0.3:
            labels[index] = OTHER
        elif labels[index] != TEXT or on_ink < 0.55 or completeness < 0.55:
            labels[index] = OTHER if completeness < 0.3 and covered.any() else UNSURE
    return labels
