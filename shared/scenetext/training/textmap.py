"""One step of the dense network's training, and what a run has cost in general skill."""

import logging

import numpy as np
import torch
from torch import Tensor

from scenetext.core.picture import Picture
from scenetext.formats.truth import Region, Truth
from scenetext.run.pipeline import run_recipe
from scenetext.scoring import Counts
from scenetext.scoring.records import score_record
from scenetext.synth.folder import Synthesiser
from scenetext.synth.fonts import Fonts
from scenetext.training.loop import Losses, mixed_precision
from scenetext.training.textmap_crops import Crops
from scenetext.training.textmap_loss import textmap_losses
from scenetext.training.textmap_network import TextmapNetwork

_CROP_SIDE = 256
_RENDERED_PICTURES, _RENDERED_SEED = 16, 7_000_000
log = logging.getLogger(__name__)


def losses_on_crops(
    network: TextmapNetwork, crops: Crops, batch: int, seed: int, device: torch.device
) -> Losses:
    def losses_at(step: int) -> dict[str, Tensor]:
        pixels, targets = crops.batch(batch, _CROP_SIDE, np.random.default_rng([seed, step]))
        with mixed_precision(device):
            maps = network(torch.from_numpy(pixels).to(device))
        return textmap_losses(maps.float().contiguous(), torch.from_numpy(targets).to(device))

    return losses_at


def report_forgetting(before: str, after: str) -> None:
    """Log both models' scores on seeded pictures of every kind, which neither has trained on."""
    synthesiser, totals = Synthesiser(Fonts(), seed=_RENDERED_SEED), [Counts(), Counts()]
    for canvas in map(synthesiser.picture, range(_RENDERED_PICTURES)):
        words = [Region(w.outline.astype(np.float32), ignore=not w.legible) for w in canvas.words]
        for index, model in enumerate((before, after)):
            record = run_recipe(Picture.of(canvas.pixels), "fast", {"textmap.model": model})
            totals[index] += score_record(Truth(words), record).counts
    old, new = (100 * total.f for total in totals)
    outcome = "forgotten: %.1f points of DetEval F on %d rendered pictures, from %.1f to %.1f"
    log.info(outcome, max(old - new, 0), _RENDERED_PICTURES, old, new)
