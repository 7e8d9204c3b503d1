"""Muon for a network's full convolutions, and AdamW for the rest.

Muon makes each layer's update orthogonal. It reaches a lower loss than AdamW alone in equal time.
"""

import torch
from torch import Tensor, nn

_WEIGHT_DECAY = 0.04
_LONGEST_GRADIENT = 3.0
_MOMENTUM = 0.95


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported()
    return bool(torch.cpu._is_avx512_bf16_supported())


def _orthogonal(update: Tensor) -> Tensor:
    """By five of Jordan's Newton-Schulz steps, which bring each singular value near to 1."""
    if len(update) > update.shape[1]:
        return _orthogonal(update.T).T
    rows = update.bfloat16() if has_bfloat16(update.device) else update
    rows = rows / rows.norm().clamp(min=1e-7)
    for _ in range(5):
        gram = rows @ rows.T
        rows = rows.addmm(gram.addmm(gram, gram, beta=-4.775, alpha=2.0315), rows, beta=3.4445)
    return rows


class Muon(torch.optim.Muon):
    """torch's own always works in bfloat16, which takes most of a step on a processor without."""

    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for matrix in group["params"]:
            momentum = self.state[matrix].setdefault("momentum_buffer", torch.zeros_like(matrix))
            momentum.lerp_(matrix.grad, 1 - _MOMENTUM)
            update = _orthogonal(matrix.grad.lerp(momentum, _MOMENTUM))
            like_adamw = 0.2 * max(matrix.shape) ** 0.5
            matrix.mul_(1 - group["lr"] * _WEIGHT_DECAY).sub_(
                update, alpha=group["lr"] * like_adamw
            )


def _rows(filters: Tensor) -> Tensor:
    """A row for each filter, as Muon needs. Of channels-last weights this is a view."""
    return filters.permute(0, 2, 3, 1).flatten(1)


class Optimiser:
    def __init__(self, network: nn.Module) -> None:
        """`network` is in channels-last order, and on the device that it will train on."""
        self._trained = [each for each in network.parameters() if each.requires_grad]
        self._filters: list[Tensor] = []
        decayed, free = [], []
        for name, weights in network.named_parameters():
            if not weights.requires_grad:
                continue
            if weights.ndim == 1:
                free.append(weights)
            elif weights.shape[1] == 1 or name.startswith("head"):
                decayed.append(weights)
            else:
                self._filters.append(weights)
        self._matrices = [_rows(filters.data) for filters in self._filters]
        groups: list[dict[str, object]] = [
            {"params": decayed},
            {"params": free, "weight_decay": 0.0},
        ]
        self.parts: dict[str, torch.optim.Optimizer] = {
            "adamw": torch.optim.AdamW(
                groups, betas=(0.9, 0.99), weight_decay=_WEIGHT_DECAY, fused=True
            ),
            "muon": Muon(self._matrices),
        }

    def step(self, loss: Tensor, rate: float) -> None:
        for weights in self._trained:
            weights.grad = None
        loss.backward()
        nn.utils.clip_grad_norm_(self._trained, _LONGEST_GRADIENT)
        for matrix, filters in zip(self._matrices, self._filters, strict=True):
            assert filters.grad is not None
            matrix.grad = _rows(filters.grad)
        for part in self.parts.values():
            for group in part.param_groups:
                group["lr"] = rate
            part.step()
