"""The networks' training loop: its schedule, progress and checkpoints."""

import logging
import math
import pickle
import signal
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import psutil
import torch
from torch import Tensor
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from scenetext.core.errors import InputError, UsageError
from scenetext.io.output import open_output
from scenetext.training.optimiser import Optimiser, has_bfloat16
from scenetext.training.sets import check_model_is_new

_USUAL_STEPS = 2000
_WARM_UP_STEPS = 200
_DECAY_SHARE = 0.6
_REPORT_SECONDS = 120
"""The longest wait between two reports, each of which saves a checkpoint."""

log = logging.getLogger(__name__)

_Parts = Mapping[str, torch.nn.Module | torch.optim.Optimizer]
Losses = Callable[[int], Mapping[str, Tensor]]
"""From a step's number to the named terms of its loss."""


def cache_bytes() -> int:
    """How much a trainer may spend on keeping its examples in memory."""
    return int(psutil.virtual_memory().available) // 2


@dataclass(frozen=True)
class Schedule:
    """Training ends after `steps` or `minutes`, whichever comes first, resumed ones included."""

    rate: float
    steps: int | None = None
    minutes: float | None = None

    def progress(self, step: int, seconds: float) -> float:
        if self.minutes is None:
            return step / (self.steps or _USUAL_STEPS)
        return max(step / (self.steps or math.inf), seconds / (60 * self.minutes))

    def rate_at(self, step: int, progress: float) -> float:
        """Level, then falling to zero: an early checkpoint suits any length."""
        return self.rate * min(step / _WARM_UP_STEPS, 1, (1 - progress) / _DECAY_SHARE)


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    job: str
    """What is being trained, so that one job never goes on from another's checkpoint."""

    @classmethod
    def beside(cls, model: Path, job: str, *, overwrite: bool) -> "Checkpoint":
        """That of the run which writes `model`. Only that run may replace the model unasked."""
        path = model.with_name(model.name + ".checkpoint")
        check_model_is_new(model, overwrite=overwrite or path.exists())
        return cls(path, job)

    def save(self, step: int, seconds: float, parts: _Parts) -> None:
        states = {name: part.state_dict() for name, part in parts.items()}
        with open_output(self.path) as file:
            torch.save({"job": self.job, "step": step, "seconds": seconds} | states, file)

    def restore(self, parts: _Parts) -> tuple[int, float]:
        """The steps and the seconds already done."""
        if not self.path.exists():
            return 0, 0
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
        return int(saved["step"]), float(saved.get("seconds", 0))


def best_device(cuda: bool) -> torch.device:
    return torch.device("cuda" if cuda and torch.cuda.is_available() else "cpu")


def mixed_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device))


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Ctrl-C sets the event, so that no step is saved half done, and is raised at the end."""
    pressed = threading.Event()
    before = signal.signal(signal.SIGINT, lambda *_: pressed.set())
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, before)
    if pressed.is_set():
        log.info("stopped and saved; the same command goes on from here")
        raise KeyboardInterrupt


def train(
    network: torch.nn.Module,
    losses_at: Losses,
    schedule: Schedule,
    checkpoint: Checkpoint,
    device: torch.device,
) -> None:
    """Train `network`, going on from any checkpoint, and leave it holding the averaged weights."""
    cv2.setNumThreads(1)
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    averaged = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.99), use_buffers=True)
    optimiser = Optimiser(network)
    parts: _Parts = {"network": network, "averaged": averaged, **optimiser.parts}
    step, earlier = checkpoint.restore(parts)
    began, seconds, due = time.monotonic(), earlier, earlier
    history = defaultdict(list)
    with _deferred_interrupt() as interrupt:
        while (progress := schedule.progress(step, seconds)) < 1 and not interrupt.is_set():
            step += 1
            losses = losses_at(step)
            total = torch.stack(list(losses.values())).sum()
            optimiser.step(total, schedule.rate_at(step, progress))
            # It looks back 100 updates: 1,000 steps of a long run, and less of a short one.
            if step % min(1 + step // 1000, 10) == 0:
                averaged.update_parameters(network)
            for name, loss in losses.items():
                history[name].append(loss.item())
            seconds = earlier + time.monotonic() - began
            if seconds >= due:
                checkpoint.save(step, seconds, parts)
                _report(step, seconds, schedule, history)
                history.clear()
                due = seconds + min(max(seconds - earlier, 5), _REPORT_SECONDS)
        checkpoint.save(step, seconds, parts)
    network.load_state_dict(averaged.module.state_dict())


def _report(
    step: int, seconds: float, schedule: Schedule, losses: Mapping[str, list[float]]
) -> None:
    terms = " ".join(f"{name} {np.mean(values):.3f}" for name, values in losses.items())
    done = min(schedule.progress(step, seconds), 1)
    log.info("step %d, %.1f minutes, %.0f%% done: %s", step, seconds / 60, 100 * done, terms)
