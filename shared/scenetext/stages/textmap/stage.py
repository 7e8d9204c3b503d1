"""The `textmap` stage: words from the dense network."""

import cv2
import numpy as np

from scenetext.core.errors import UsageError
from scenetext.core.geometry import outline
from scenetext.core.networks import network
from scenetext.core.picture import Picture
from scenetext.core.records import Box, Record, Word
from scenetext.stages.textmap.channels import STRIDE, Channel
from scenetext.stages.textmap.maps import Maps, Network, Window, sigmoid
from scenetext.stages.textmap.merge import DOUBTFUL, merge_scales
from scenetext.stages.textmap.options import TextmapOptions
from scenetext.stages.textmap.passes import Pass, scale_passes
from scenetext.stages.textmap.proposals import Proposal, plain_thickness, read_proposals
from scenetext.stages.textmap.surroundings import pre_threshold, weigh_surroundings


def _load(model: str) -> Network:
    session = network(model)
    if [output.name for output in session.get_outputs()] != ["textmap"]:
        raise UsageError(f"{model}: not a model from `scenetext train textmap`")

    def run_network(pixels: np.ndarray) -> np.ndarray:
        maps: np.ndarray = session.run(
            None, {"rgba": cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA)[None]}
        )[0][0]
        # Earlier releases' models have fewer channels, and 0 says nothing either way.
        missing = len(Channel) - len(maps)
        return np.pad(maps, ((0, missing), (0, 0), (0, 0))) if missing else maps

    return run_network


def _runs_out(proposal: Proposal, window: Window, bounds: Box) -> bool:
    """Whether it reaches a side of the window beyond which the picture goes on."""
    low, high = proposal.box[:2], proposal.box[2:]
    slack = 2 / proposal.scale
    return any(
        (bounds[axis] < window[axis] > low[axis] - slack)
        or (bounds[axis + 2] > window[axis + 2] < high[axis] + slack)
        for axis in (0, 1)
    )


def _store_maps(record: Record, maps: Maps) -> None:
    probabilities = sigmoid(maps.cells[[Channel.CORE, Channel.TEXT, Channel.SMALL]])
    kernel, text, small = np.round(255 * probabilities).astype(np.uint8)
    window = np.array([maps.left / STRIDE, maps.top / STRIDE, maps.scale / STRIDE])
    record.arrays["textmap"] = {"kernel": kernel, "text": text, "small": small, "grid": window}


def _proposals(passes: list[Pass], picture: Picture, options: TextmapOptions) -> list[Proposal]:
    least = min(pre_threshold(options.min_score), DOUBTFUL)
    plain = plain_thickness(picture.width, picture.height)
    proposals = []
    for number, (maps, window) in enumerate(passes):
        finer = [other.window for other in passes if other.maps.scale > maps.scale]
        for proposal in read_proposals(maps, options.threshold, least, plain, finer):
            proposal.pass_number = number
            proposal.cut = window != picture.bounds and _runs_out(proposal, window, picture.bounds)
            proposals.append(proposal)
    return proposals


def run(record: Record, picture: Picture, options: TextmapOptions) -> None:
    passes = list(scale_passes(_load(options.model), picture, options))
    if options.maps:
        _store_maps(record, passes[0].maps)
    proposals = _proposals(passes, picture, options)
    weigh_surroundings(proposals, picture)
    low, high = np.array(picture.bounds, np.float32).reshape(2, 2)
    for found in merge_scales(proposals, options.min_score):
        polygon = np.minimum(np.maximum(found.polygon, low), high)
        shape = outline(polygon, found.angle, record.width, record.height)
        score, leftward = round(found.score, 3), found.right_to_left
        words = record.words if found.score >= options.min_score else record.doubtful
        words.append(Word(id=record.new_id(), score=score, right_to_left=leftward, **shape))
