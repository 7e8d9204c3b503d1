"""The dense network's training loop, resumable from its checkpoint."""

import logging
import pickle
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from scenetext.core.errors import InputError, UsageError
from scenetext.io.output import open_output
from scenetext.training.textmap_crops import Crops
from scenetext.training.textmap_loss import textmap_losses
from scenetext.training.textmap_network import TextmapNetwork
from scenetext.training.textmap_optimiser import Optimiser

_CROP_SIDE = 256
_WARM_UP_STEPS = 200
_SAVE_EVERY = 500

log = logging.getLogger(__name__)

_Parts = dict[str, torch.nn.Module | torch.optim.Optimizer]


@dataclass(frozen=True)
class Schedule:
    steps: int
    rate: float
    batch: int
    seed: int

    def rate_at(self, step: int) -> float:
        """Level, then falling to zero over the last 60%: an early checkpoint suits any length."""
        return self.rate * min(
            step / _WARM_UP_STEPS, 1, (self.steps - step + 1) / (0.6 * self.steps)
        )


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported()
    return bool(torch.cpu._is_avx512_bf16_supported())


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    job: str
    """What is being trained, so that one job never goes on from another's checkpoint."""

    def save(self, step: int, parts: _Parts) -> None:
        states = {name: part.state_dict() for name, part in parts.items()}
        with open_output(self.path) as file:
            torch.save({"job": self.job, "step": step} | states, file)

    def restore(self, parts: _Parts) -> int:
        """The number of steps already done."""
        if not self.path.exists():
            return 0
        try:
            saved = torch.load(self.path, "cpu", weights_only=True)
        except (RuntimeError, EOFError, pickle.UnpicklingError) as error:
            raise InputError(f"{self.path}: not a readable checkpoint") from error
        if saved.get("job") != self.job or not saved.keys() >= parts.keys():
            raise UsageError(
                f"{self.path} is from training on other folders, starting model or release; "
                "delete it, or choose another output"
            )
        for name, part in parts.items():
            part.load_state_dict(saved[name])
        log.info("going on from step %d in %s", saved["step"], self.path)
        return int(saved["step"])


def train_textmap(
    network: TextmapNetwork,
    crops: Crops,
    schedule: Schedule,
    checkpoint: Checkpoint,
    device: torch.device,
) -> None:
    """Train `network`, going on from any checkpoint, and leave it holding the averaged weights."""
    cv2.setNumThreads(1)
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    averaged = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.99), use_buffers=True)
    optimiser = Optimiser(network)
    parts: _Parts = {"network": network, "averaged": averaged} | optimiser.parts
    done = checkpoint.restore(parts)
    # The average looks back 100 updates: 1,000 steps of a long run, and less of a short one.
    average_every = min(1 + schedule.steps // 1000, 10)

    history, since = defaultdict(list), time.monotonic()
    for step in range(done + 1, schedule.steps + 1):
        random = np.random.default_rng([schedule.seed, step])
        pixels, targets = crops.batch(schedule.batch, _CROP_SIDE, random)
        with torch.autocast(device.type, torch.bfloat16, enabled=_has_bfloat16(device)):
            maps = network(torch.from_numpy(pixels).to(device))
        losses = textmap_losses(maps.float().contiguous(), torch.from_numpy(targets).to(device))
        optimiser.step(torch.stack(list(losses.values())).sum(), schedule.rate_at(step))
        if step % average_every == 0 or step == 1:
            averaged.update_parameters(network)
        for name, loss in losses.items():
            history[name].append(loss.item())
        if step % _SAVE_EVERY == 0 or step == schedule.steps:
            checkpoint.save(step, parts)
            speed = len(history["core"]) * schedule.batch / (time.monotonic() - since)
            terms = " ".join(f"{name} {np.mean(values):.3f}" for name, values in history.items())
            log.info("step %d/%d: %s; %.0f crops/s", step, schedule.steps, terms, speed)
            history, since = defaultdict(list), time.monotonic()
    network.load_state_dict(averaged.module.state_dict())
