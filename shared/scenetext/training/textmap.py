"""One step of the dense network's training."""

import numpy as np
import torch
from torch import Tensor

from scenetext.training.loop import Losses, mixed_precision
from scenetext.training.textmap_crops import Crops
from scenetext.training.textmap_loss import textmap_losses
from scenetext.training.textmap_network import TextmapNetwork

_CROP_SIDE = 256


def losses_on_crops(
    network: TextmapNetwork, crops: Crops, batch: int, seed: int, device: torch.device
) -> Losses:
    def losses_at(step: int) -> dict[str, Tensor]:
        pixels, targets = crops.batch(batch, _CROP_SIDE, np.random.default_rng([seed, step]))
        with mixed_precision(device):
            maps = network(torch.from_numpy(pixels).to(device))
        return textmap_losses(maps.float().contiguous(), torch.from_numpy(targets).to(device))

    return losses_at
