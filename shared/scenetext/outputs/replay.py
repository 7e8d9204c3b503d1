"""Running a record's stages again, for what it does not keep: masks, and its earlier states.

Stages are deterministic, so the same options on the same pixels give the same items and ids.
"""

import logging
from collections.abc import Sequence
from copy import copy
from pkgutil import resolve_name
from typing import Any

import msgspec

from scenetext.core.errors import InputError, ScenetextError
from scenetext.core.mask_batch import load_batch, store_batch
from scenetext.core.picture import Picture
from scenetext.core.records import Record
from scenetext.core.stage import check_options
from scenetext.io.sources import bounds_of
from scenetext.recipes import STAGES

log = logging.getLogger(__name__)


def last_turn(record: Record, stage: str) -> int:
    """Where in the record's `stages` the stage last ran."""
    turns = [index for index, entry in enumerate(record.stages) if entry["name"] == stage]
    if not turns:
        raise InputError(
            f"{record.label}: run `{stage}` first, or give the image with a --recipe that has it"
        )
    return turns[-1]


def options_of(record: Record, entry: dict[str, Any]) -> Any:
    """The options with which one of the record's `stages` ran."""
    try:
        options = msgspec.convert(entry.get("options", {}), STAGES[entry["name"]].options)
        check_options(options)
    except (msgspec.ValidationError, ScenetextError) as error:
        raise InputError(f"{record.label}: its options for `{entry['name']}`: {error}") from error
    return options


def as_searched(record: Record, picture: Picture) -> Picture:
    """The picture within the region that the record's first stage was given."""
    searched = copy(picture)
    searched.bounds = bounds_of(record) or (0, 0, picture.width, picture.height)
    return searched


def replayed(record: Record, picture: Picture, entries: Sequence[dict[str, Any]]) -> Record:
    """A new record from those of `entries` that are our own stages, without any later edits."""
    again = Record(
        recipe=record.recipe, image=record.image, width=record.width, height=record.height
    )
    searched = as_searched(record, picture)
    for entry in entries:
        if entry["name"] in STAGES:
            run_again(again, searched, entry)
    return again


def run_again(record: Record, searched: Picture, entry: dict[str, Any]) -> None:
    """Run one of our own stages as an entry of some record's `stages` describes it."""
    function = resolve_name(STAGES[entry["name"]].function)
    try:
        function(record, searched, options_of(record, entry))
    except ScenetextError as error:  # A model that is not on this machine, for one.
        raise InputError(f"{record.label}: cannot run its stages again: {error}") from error
    record.stages.append(entry)


def restore_masks(record: Record, picture: Picture) -> None:
    """Give back the components' masks, which `detect` leaves out unless given --arrays."""
    if "masks" in record.arrays or not (record.components and record.stages):
        return
    detection = [entry for entry in record.stages if entry["name"] != "read-words"]
    try:
        again = replayed(record, picture, detection)
    except InputError as error:
        log.warning("%s; using outlines in place of masks", error)
        return
    own = {(component.id, component.box) for component in record.components}
    same = [(row, c) for row, c in enumerate(again.components) if (c.id, c.box) in own]
    if 2 * len(same) < len(own):
        log.warning("%s: its stages now find other characters; using outlines", record.label)
    elif "masks" in again.arrays:
        masks = load_batch(again).take([row for row, _ in same])
        again.components = [component for _, component in same]
        store_batch(again, masks)
        record.arrays["masks"] = again.arrays["masks"]
