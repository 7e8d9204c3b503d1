"""The character classifier: an RBF support vector machine, evaluated as one matrix product."""

import zipfile
from functools import cache
from typing import BinaryIO, NamedTuple

import numpy as np

from scenetext.core.errors import UsageError
from scenetext.core.stage import model_path
from scenetext.stages.stroke.options import GradfeatOptions

_ROWS_AT_ONCE = 1024


class Svm(NamedTuple):
    """The fields are also the members of a model's NPZ file."""

    vectors: np.ndarray
    """(m, 200) support vectors."""
    weights: np.ndarray
    """(m,), scaled with `bias` so that the decision value is the log of the odds."""
    bias: float
    gamma: float
    feature_options: np.ndarray
    """The values of `gradfeat`'s options that it was trained with, in their order."""

    def scores(self, features: np.ndarray) -> np.ndarray:
        """The probability that each row of `features` is a character."""
        gamma = np.float32(self.gamma)
        vector_terms = gamma * np.einsum("ij,ij->i", self.vectors, self.vectors)
        odds = np.empty(len(features))
        for start in range(0, len(features), _ROWS_AT_ONCE):
            rows = features[start : start + _ROWS_AT_ONCE].astype(np.float32)
            exponents = (2 * gamma * rows) @ self.vectors.T
            exponents -= vector_terms
            exponents -= gamma * np.einsum("ij,ij->i", rows, rows)[:, None]
            odds[start : start + len(rows)] = np.exp(exponents, out=exponents) @ self.weights
        probabilities: np.ndarray = 0.5 + 0.5 * np.tanh((odds + self.bias) / 2)
        return probabilities

    @property
    def gradfeat(self) -> GradfeatOptions:
        return GradfeatOptions(*self.feature_options.tolist())

    def save(self, file: BinaryIO) -> None:
        np.savez_compressed(
            file, **self._replace(vectors=self.vectors.astype(np.float16))._asdict()
        )


@cache
def load_svm(model: str) -> Svm:
    path = model_path(model)
    try:
        with np.load(path) as file:
            vectors, weights, bias, gamma, feature_options = (file[name] for name in Svm._fields)
        vectors = vectors.astype(np.float32).reshape(len(weights), 200)
        return Svm(vectors, weights.astype(np.float32), float(bias), float(gamma), feature_options)
    except (OSError, EOFError, ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
        raise UsageError(f"{path}: not a model from `scenetext train svm`") from error
