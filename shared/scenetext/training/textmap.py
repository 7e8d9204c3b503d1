"""The dense network's training loop, resumable from its checkpoint."""

import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from scenetext.formats.truth import Sample
from scenetext.training.textmap_crops import draw_batch
from scenetext.training.textmap_loss import textmap_losses
from scenetext.training.textmap_network import TextmapNetwork

_WARM_UP_STEPS = 200
_SAVE_EVERY = 500


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch: int = 12
    side: int = 256
    rate: float = 1.5e-3
    seed: int = 0

    def rate_at(self, step: int) -> float:
        """Level, then falling to zero over the last 60%: an early checkpoint suits any length."""
        return self.rate * min(
            step / _WARM_UP_STEPS, 1, (self.steps - step + 1) / (0.6 * self.steps)
        )


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported()
    return bool(torch.cpu._is_avx512_bf16_supported())


def train_textmap(
    network: TextmapNetwork,
    folders: Sequence[Sequence[Sample]],
    shares: Sequence[float],
    schedule: Schedule,
    checkpoint: Path,
    device: torch.device,
) -> torch.nn.Module:
    """Train, going on from `checkpoint` if it exists, and return the averaged network."""
    cv2.setNumThreads(1)
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    averaged = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.99), use_buffers=True)
    trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(
        [
            {"params": [p for p in trained if p.ndim > 1], "weight_decay": 0.04},
            {"params": [p for p in trained if p.ndim == 1], "weight_decay": 0.0},
        ],
        betas=(0.9, 0.99),
        fused=True,
    )
    parts: dict[str, torch.nn.Module | torch.optim.Optimizer]
    parts = {"network": network, "averaged": averaged, "optimiser": optimiser}
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, device, weights_only=True)
        done = saved["step"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])

    chances = np.array(shares) / sum(shares)
    history, since = defaultdict(list), time.monotonic()
    for step in range(done + 1, schedule.steps + 1):
        random = np.random.default_rng([schedule.seed, step])
        crops, targets = draw_batch(folders, chances, schedule.batch, schedule.side, random)
        with torch.autocast(device.type, torch.bfloat16, enabled=_has_bfloat16(device)):
            maps = network(torch.from_numpy(crops).to(device))
        losses = textmap_losses(maps.float().contiguous(), torch.from_numpy(targets).to(device))
        optimiser.zero_grad()
        torch.stack(list(losses.values())).sum().backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(trained, 3.0)
        for group in optimiser.param_groups:
            group["lr"] = schedule.rate_at(step)
        optimiser.step()
        if step % 10 == 0 or step == 1:
            averaged.update_parameters(network)
        for name, loss in losses.items():
            history[name].append(loss.item())
        if step % _SAVE_EVERY == 0 or step == schedule.steps:
            partial = checkpoint.with_name(checkpoint.name + ".partial")
            torch.save(
                {"step": step} | {n: part.state_dict() for n, part in parts.items()}, partial
            )
            partial.replace(checkpoint)
            speed = len(history["kernel"]) * schedule.batch / (time.monotonic() - since)
            terms = " ".join(f"{name} {np.mean(values):.3f}" for name, values in history.items())
            print(f"step {step}/{schedule.steps}: {terms}; {speed:.0f} crops/s", file=sys.stderr)
            history, since = defaultdict(list), time.monotonic()
    return averaged.module
