"""Random forests as plain arrays: their file format, and their vote."""

import zipfile
import zlib
from collections.abc import Mapping, Sequence
from functools import cache
from typing import BinaryIO, NamedTuple

import numpy as np

from scenetext.core.errors import UsageError
from scenetext.core.kernels import kernel
from scenetext.core.stage import model_path

_BLOCK = 64
"""Rows that descend a tree together, so that the processor need not guess any branch."""


class Table(NamedTuple):
    """Features, with a row for each item and a column for each name."""

    names: list[str]
    values: np.ndarray
    """float16, as the forests' thresholds are."""

    @classmethod
    def of(cls, columns: Mapping[str, np.ndarray]) -> "Table":
        most = float(np.finfo(np.float16).max)
        values = np.array(list(columns.values()), np.float32).T.clip(-most, most)
        return cls(list(columns), values.astype(np.float16))

    def take(self, rows: np.ndarray) -> "Table":
        return Table(self.names, self.values[rows])

    def beside(self, other: "Table") -> "Table":
        return Table(self.names + other.names, np.hstack([self.values, other.values]))

    def select(self, names: Sequence[str]) -> np.ndarray:
        """Some columns, as float32."""
        position = {name: index for index, name in enumerate(self.names)}
        if unknown := [name for name in names if name not in position]:
            raise UsageError(f"the forest asks for a feature that is not measured: {unknown[0]}")
        return self.values.take([position[name] for name in names], axis=1).astype(np.float32)


class Forest(NamedTuple):
    """All but `names` are (trees, nodes), with each root at 0."""

    names: np.ndarray
    features: np.ndarray
    """uint8: the position in `names` of the feature that a node tests."""
    values: np.ndarray
    """A node's threshold, or a leaf's probability of text."""
    children: np.ndarray
    """uint16: where values up to the threshold go; greater ones go one further. 0 at a leaf."""

    def vote(self, table: Table) -> np.ndarray:
        """The mean over the trees of each row's probability of being text."""
        rows = table.select(self.names.tolist())
        return _vote(rows, self.features, self.values, self.children)


class Forests(NamedTuple):
    """A model file."""

    component: Forest
    line: Forest
    context: Forest | None = None
    """Scores components a second time, beside their neighbours. The paper has none."""

    def save(self, file: BinaryIO) -> None:
        arrays: dict[str, np.ndarray] = {}
        for role, forest in self._asdict().items():
            if forest is not None:
                stored = forest._replace(values=forest.values.astype(np.float16))
                arrays |= {f"{role}_{key}": array for key, array in stored._asdict().items()}
        np.savez_compressed(file, allow_pickle=False, **arrays)


@cache
def load_forests(model: str) -> Forests:
    path = model_path(model)
    try:
        with np.load(path) as file:
            roles = [role for role in Forests._fields if f"{role}_names" in file]
            return Forests(
                **{r: _checked(*(file[f"{r}_{key}"] for key in Forest._fields)) for r in roles}
            )
    except (
        OSError,
        EOFError,
        ValueError,
        KeyError,
        TypeError,
        zipfile.BadZipFile,
        zlib.error,
    ) as e:
        raise UsageError(f"{path}: not a model from `scenetext train forest`") from e


def _checked(
    names: np.ndarray, features: np.ndarray, values: np.ndarray, children: np.ndarray
) -> Forest:
    """The kernel checks no index, so every path must stay inside the arrays and reach a leaf."""
    features = features.astype(np.uint8, casting="safe")
    children = children.astype(np.uint16, casting="safe")
    _, nodes = children.shape
    onward = (children > np.arange(nodes)) & (children < nodes - 1)
    same_shape = features.shape == values.shape == children.shape
    if not (same_shape and features.max() < len(names) and (onward | (children == 0)).all()):
        raise ValueError("malformed trees")
    return Forest(names, features, values.astype(np.float32), children)


@kernel
def _vote(
    rows: np.ndarray, features: np.ndarray, values: np.ndarray, children: np.ndarray
) -> np.ndarray:
    votes = np.zeros(len(rows))
    nodes = np.empty(_BLOCK, np.uint16)
    for tree in range(len(children)):
        feature, value, child = features[tree], values[tree], children[tree]
        for start in range(0, len(rows), _BLOCK):
            block = rows[start : start + _BLOCK]
            nodes[:] = 0
            moving = True
            while moving:
                moving = False
                for row in range(len(block)):
                    node = nodes[row]
                    inner = child[node] != 0
                    following = child[node] + (block[row, feature[node]] > value[node])
                    nodes[row] = node + inner * (following - node)
                    moving |= inner
            for row in range(len(block)):
                votes[start + row] += value[nodes[row]]
    return votes / len(children)
