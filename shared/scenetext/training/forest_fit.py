"""Grows a random forest with scikit-learn, and turns it into plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from scenetext.core.errors import InputError
from scenetext.stages.cold.forest import Forest, Table
from scenetext.training.forest_labels import OTHER, TEXT

CROWD = 60
"""An image with more examples of text than this weighs no more for it."""


@dataclass(frozen=True)
class Growth:
    trees: int
    depth: int
    leaves: int
    split_features: int
    leaf_rows: int = 1
    rows: int = 100_000
    """Each tree's bootstrap sample, at most."""
    text_share: float | None = None
    """The share of text in that sample, if not the one in the data."""
    halves: bool = True
    """Even trees learn from the even images, and odd trees from the odd: see `unseen_by`."""


class Examples(NamedTuple):
    """One image's."""

    table: Table
    labels: np.ndarray
    weight: float = 1.0


def fit_forest(
    images: Sequence[Examples], names: Sequence[str], growth: Growth, seed: int
) -> Forest:
    random, trees, parts = np.random.default_rng(seed), {}, 2 if growth.halves else 1
    for part in range(parts):
        values, labels, probabilities = _pool(images[part::parts], names, growth.text_share)
        for index in range(part, growth.trees, parts):
            draws = random.multinomial(min(growth.rows, len(labels)), probabilities)
            rows = np.flatnonzero(draws)
            trees[index] = DecisionTreeClassifier(
                max_depth=growth.depth,
                max_leaf_nodes=growth.leaves,
                max_features=min(growth.split_features, len(names)),
                min_samples_leaf=growth.leaf_rows,
                random_state=int(random.integers(2**31)),
            ).fit(values[rows], labels[rows], draws[rows])
    return as_arrays([trees[index] for index in range(growth.trees)], names)


def unseen_by(forest: Forest, image: int) -> Forest:
    """The trees that never saw this image, whose scores the next forest can therefore trust."""
    return Forest(forest.names, *(array[1 - image % 2 :: 2].copy() for array in forest[1:]))


def as_arrays(trees: Sequence[DecisionTreeClassifier], names: Sequence[str]) -> Forest:
    shape = len(trees), max(tree.tree_.node_count for tree in trees)
    arrays = (np.zeros(shape, kind) for kind in (np.uint8, np.float32, np.uint16))
    forest = Forest(np.array(names), *arrays)
    for index, classifier in enumerate(trees):
        tree = classifier.tree_
        inner = tree.children_left >= 0
        # Renumbered so that each right child follows its left.
        order = np.append(0, np.column_stack([tree.children_left, tree.children_right])[inner])
        children = np.where(inner, np.argsort(order)[tree.children_left], 0)
        probabilities = tree.value[:, 0] @ (classifier.classes_ == TEXT)
        # Features are float16 too, so rounding a threshold down sends each the same way.
        limits = tree.threshold.astype(np.float16)
        limits = np.where(limits > tree.threshold, np.nextafter(limits, -np.inf), limits)
        values = np.where(inner, limits, np.round(probabilities * 128) / 128)
        for array, column in zip(forest[1:], (tree.feature * inner, values, children), strict=True):
            array[index, : len(order)] = column[order]
    return forest


def _pool(
    images: Sequence[Examples], names: Sequence[str], text_share: float | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows, labels, and each row's probability of being drawn."""
    images = [each for each in images if len(each.labels)]
    if not any((each.labels == TEXT).any() for each in images):
        raise InputError("too little labelled text was found to train on; add more images")
    values = np.concatenate([each.table.select(names) for each in images])
    labels = np.concatenate([each.labels for each in images])
    weights = []
    for each in images:
        crowding = max(np.count_nonzero(each.labels == TEXT) / CROWD, 1) ** 0.5
        weights.append(each.weight * ((each.labels == TEXT) / crowding + (each.labels == OTHER)))
    probabilities = np.concatenate(weights)
    for label, share in ((TEXT, text_share), (OTHER, 1 - text_share)) if text_share else ():
        probabilities[labels == label] *= share / max(probabilities[labels == label].sum(), 1e-9)
    return values, labels, probabilities / probabilities.sum()
