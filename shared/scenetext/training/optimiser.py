"""Muon for a network's full convolutions, and AdamW for the rest.

Muon makes each layer's update orthogonal. It reaches a lower loss than AdamW alone in equal time.
"""

import torch
from torch import Tensor, nn

_WEIGHT_DECAY = 0.04
_LONGEST_GRADIENT = 3.0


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
            "muon": torch.optim.Muon(
                self._matrices, weight_decay=_WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"
            ),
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
