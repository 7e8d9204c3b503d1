"""The options that are the same for every stage. Nothing here loads a heavy library."""

from dataclasses import dataclass
from pathlib import Path

from scenetext.core.errors import UsageError
from scenetext.core.stage import check_options, option


@dataclass(frozen=True)
class Reading:
    """How inputs are found and decoded."""

    root: Path = option(
        Path(), "Where the records were made, if not here: their paths start from it."
    )
    image_stdin: bool = option(False, "Read one image or PDF from standard input, as from curl.")
    ignore_exif: bool = option(
        False, "Use it if your labels are of the pixels as stored, unturned."
    )
    region: str | None = option(None, "Look only inside LEFT,TOP,RIGHT,BOTTOM, in pixels.")
    dpi: int | None = option(
        None, "PDF: dots an inch; raise it for tiny print. Default: 200.", low=10, high=2400
    )
    every: int = option(1, "Video: take every Nth frame, to save time.", low=1)
    fps: float | None = option(
        None, "Video: take at most this many frames a second, to save time.", low=1e-6
    )
    start: float = option(0.0, "Video: begin at this time, in seconds.", low=0)
    end: float | None = option(None, "Video: stop before this time, in seconds.", low=0)

    def __post_init__(self) -> None:
        check_options(self)
        self.region_box()
        if self.end is not None and self.end <= self.start:
            raise UsageError("--end must come after --start")

    def region_box(self) -> list[int] | None:
        if self.region is None:
            return None
        try:
            left, top, right, bottom = box = [int(part) for part in self.region.split(",")]
        except ValueError as error:
            raise UsageError(f"--region {self.region}: write LEFT,TOP,RIGHT,BOTTOM") from error
        if right <= left or bottom <= top:
            raise UsageError(f"--region {self.region}: RIGHT and BOTTOM must exceed LEFT and TOP")
        return box
