"""Two ways to fit an RBF support vector machine to labelled features."""

from typing import NamedTuple

import numpy as np

from scenetext.training.progress import reporting
from scenetext.training.svm_examples import SvmExamples

GAMMA = 2.0
_PAPER_C = 4.0
_ROUNDS = 8
_MOST_STEPS_A_ROUND = 500
_BATCH = 512
_RATE = 0.04
_NORM_PENALTY = 1e-6
_CHARACTER_SHARE = 0.4
_EASY_SHARE = 0.15


class Fitted(NamedTuple):
    vectors: np.ndarray
    weights: np.ndarray
    bias: float
    gamma: float


def fit_exact(examples: SvmExamples) -> Fitted:
    """C-SVC, as in the paper. It keeps a third or so of the examples as support vectors."""
    from sklearn.svm import SVC

    features = examples.features.astype(np.float32)
    machine = SVC(C=_PAPER_C, gamma=GAMMA).fit(features, examples.is_character)
    fitted = Fitted(machine.support_vectors_, machine.dual_coef_[0], machine.intercept_[0], GAMMA)
    return _in_log_odds(fitted, machine.decision_function(features), examples.is_character)


def fit_budgeted(
    examples: SvmExamples, weights: np.ndarray, count: int, random: np.random.Generator
) -> Fitted:
    """Minimise the SVM's objective with only `count` vectors, which are free to move.

    So more examples cost no time in detection. After each round, the examples that the machine
    gets wrong or nearly wrong, false positives above all, are mined to fill most of the next.
    """
    import torch

    features, signs = torch.from_numpy(examples.features), np.where(examples.is_character, 1, -1)
    shares = np.where(examples.is_character, _CHARACTER_SHARE, 1 - _CHARACTER_SHARE)
    weights = weights * shares / np.bincount(examples.is_character, weights)[(signs + 1) // 2]
    first = random.choice(len(signs), min(count, len(signs)), replace=False, p=weights)
    vectors = features[first].float().requires_grad_()
    coefficients = torch.tensor(0.1 * signs[first], dtype=torch.float32, requires_grad=True)
    bias = torch.zeros((), requires_grad=True)

    def similarities(rows: torch.Tensor) -> torch.Tensor:
        squares = rows.square().sum(1, keepdim=True) + vectors.square().sum(1)
        return torch.exp(GAMMA * (2 * rows @ vectors.T - squares))

    def decisions(rows: torch.Tensor) -> torch.Tensor:
        return similarities(rows.float()) @ coefficients + bias

    groups = [{"params": [vectors], "lr": _RATE / 2}, {"params": [coefficients, bias], "lr": _RATE}]
    optimiser = torch.optim.Adam(groups)
    steps = min(_MOST_STEPS_A_ROUND, 30 + len(signs) // 100)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, _ROUNDS * steps)
    attention = np.ones(len(signs))
    for _ in reporting(range(_ROUNDS), "fitting, round", _ROUNDS):
        total = weights @ attention
        probabilities = weights * attention / total
        for batch in random.choice(len(signs), (steps, _BATCH), p=probabilities):
            margins = decisions(features[batch]) * torch.from_numpy(signs[batch])
            # Undo the mining's bias: it is there to save steps, not to move the boundary.
            importance = torch.from_numpy(total / attention[batch]).float()
            hinge = (importance * (1 - margins).relu()).mean()
            norm = coefficients @ similarities(vectors.detach()).detach() @ coefficients
            optimiser.zero_grad()
            (hinge + _NORM_PENALTY * norm).backward()
            optimiser.step()
            schedule.step()
        with torch.no_grad():
            values = torch.cat([decisions(rows) for rows in features.split(4096)]).numpy()
        attention = np.where(values * signs < 1.3, 1, _EASY_SHARE)
    fitted = Fitted(vectors.detach().numpy(), coefficients.detach().numpy(), bias.item(), GAMMA)
    typical = random.choice(len(signs), 20_000, p=weights)
    return _in_log_odds(fitted, values[typical], examples.is_character[typical])


def _in_log_odds(fitted: Fitted, decisions: np.ndarray, is_character: np.ndarray) -> Fitted:
    """Platt's scaling, without an intercept so that a score of a half stays on the boundary."""
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(fit_intercept=False).fit(decisions[:, None], is_character)
    slope = float(model.coef_[0, 0])
    return fitted._replace(weights=fitted.weights * slope, bias=float(fitted.bias * slope))
