"""How wrong the dense network's maps are."""

import torch
from torch import Tensor
from torch.nn import functional

from scenetext.stages.textmap.channels import Channel
from scenetext.training.textmap_targets import Target

_SPACE_WEIGHT = 3.0
"""Words that run together are the commonest error, so the spaces between them count extra."""
_BREAK_WEIGHT = 2.5
"""So do the places where a token's core is about to break, which are few among its cells."""
_FALSE_WEIGHT = 3.0
"""And cores where no text is: a lone letter counts extra, so an arrow like one must too."""
_LEFTWARD_WEIGHT = 3.0
"""Words that read from the right are so few that the network would otherwise never say so."""
_GAP_SHARE = 0.2
"""The part of a line's core that may be gaps between words."""


def _mean(values: Tensor, weight: Tensor) -> Tensor:
    return (values * weight).sum() / (weight.sum() + 1)


def _mask_loss(logits: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    """Dice plus cross-entropy, both scaled by the amount of text and not of background."""
    probability = logits.sigmoid()
    entropy = functional.binary_cross_entropy_with_logits(logits, target, weight, reduction="sum")
    error = ((probability - target).square() * weight).sum()
    dice = error / (((probability.square() + target.square()) * weight).sum() + 50)
    return dice + 0.25 * entropy / ((target * weight).sum() + 0.02 * target.numel())


def _core_weights(logits: Tensor, targets: Tensor) -> Tensor:
    """More on spaces, breaks and false cores; none on the least sure cells of a labelled line."""
    probability = logits.detach().sigmoid()
    breaks = targets[:, Target.TOKEN] * (targets[:, Target.CORE] - probability).relu()
    breaks *= functional.avg_pool2d(targets[:, Target.CORE], 3, 1, 1) > 0.4  # Not along its rim.
    extra = _SPACE_WEIGHT * targets[:, Target.SPACE] + _BREAK_WEIGHT * breaks
    near_text = functional.max_pool2d(targets[:, Target.TEXT], 3, 1, 1)
    extra += _FALSE_WEIGHT * probability * (1 - near_text)
    weight = targets[:, Target.WEIGHT] * (1 + extra)
    on_lines = targets[:, Target.LINE] * targets[:, Target.CORE] > 0.5
    said = logits.detach().where(on_lines, torch.nan)
    least = said.flatten(1).nanquantile(_GAP_SHARE, dim=1).clamp(max=0)
    return weight.masked_fill(said < least[:, None, None], 0)


def textmap_losses(maps: Tensor, targets: Tensor) -> dict[str, Tensor]:
    """The terms of the loss, by name; training minimises their sum."""
    core, weight = targets[:, Target.CORE], targets[:, Target.WEIGHT]
    in_core = core * weight * targets[:, Target.TEXT]
    thickness = functional.smooth_l1_loss(
        maps[:, Channel.LOG_THICKNESS], targets[:, Target.LOG_THICKNESS], reduction="none", beta=0.1
    )
    turn = functional.smooth_l1_loss(
        maps[:, Channel.COSINE : Channel.SINE + 1],
        targets[:, Target.COSINE : Target.SINE + 1],
        reduction="none",
        beta=0.2,
    )
    leftward = functional.binary_cross_entropy_with_logits(
        maps[:, Channel.RIGHT_TO_LEFT], targets[:, Target.RIGHT_TO_LEFT], reduction="none"
    ) * (1 + _LEFTWARD_WEIGHT * targets[:, Target.RIGHT_TO_LEFT])
    logits = maps[:, Channel.CORE]
    small = (maps[:, Channel.SMALL], targets[:, Target.SMALL], targets[:, Target.SMALL_WEIGHT])
    return {
        "core": _mask_loss(logits, core, _core_weights(logits, targets)),
        "text": 0.4 * _mask_loss(maps[:, Channel.TEXT], targets[:, Target.TEXT], weight),
        "small": 0.2 * _mask_loss(*small),
        "thickness": 0.6 * _mean(thickness, in_core),
        # A line's label says how it lies but not which end it is read from.
        "direction": 0.15 * _mean(torch.sum(turn, 1), in_core * (1 - targets[:, Target.LINE])),
        "script": 0.25 * _mean(leftward, in_core),
    }
