"""The declarations of the stroke stages. docs/stroke.md says where each default comes from."""

from dataclasses import dataclass
from typing import Literal

from scenetext.core.stage import ON_COMPONENTS, Condition, Stage, option, when
from scenetext.stages.grouping.component_options import ComponentLinkOptions

ColorTest = Literal["contrast", "variance"]
_SIZED = Condition(
    "to a search of the whole picture, or to --maps",
    lambda options, record: options.maps or ON_COMPONENTS.holds(options, record),
)


@dataclass(frozen=True)
class SwtOptions:
    """Add components from the Stroke Width Transform, both dark and light.

    If the record holds words, it looks only inside them, each at a scale that suits its height.

    Example: swt examples/pictures/signs.jpg | sce | group-lines
    """

    size: int = option(
        1600,
        "Halve the picture until it has no more pixels than a square of this side. Raise it for "
        "small text in a large picture.",
        low=32,
        high=16_000,
        only=[_SIZED],
    )
    levels: int = option(
        4, "Scales to look at, each half the one before.", low=1, high=12, only=[ON_COMPONENTS]
    )
    blur: float = option(
        1.0, "The deviation of the blur before edges are found, in pixels.", low=0, high=10
    )
    edge: float = option(
        100.0,
        "Canny's high threshold; the low one is 0.4 of it. Lower it for faint text.",
        low=1,
        high=2000,
    )
    tolerance: float = option(
        60.0,
        "Degrees by which a stroke's sides may be out of parallel.",
        low=0,
        high=89,
    )
    max_width: int = option(16, "The widest stroke at each scale, in pixels.", low=2, high=255)
    maps: bool = option(False, "Keep the maps of stroke widths, for `scenetext draw`.")


@dataclass(frozen=True)
class SceOptions:
    """Regrow components by the colour of their strokes, and drop those that flood.

    This is the paper's Stroke Color Extension.

    Example: swt examples/pictures/signs.jpg | sce | group-lines
    """

    rule: ColorTest = option(
        "contrast", "What --tolerance multiplies: the contrast, or the variance as in Eq. 1."
    )
    tolerance: float = option(
        0.47,
        "How far a pixel's colour may be from the stroke's (paper: 3 variances).",
        low=0,
        high=100,
    )
    growth: float = option(
        5.0,
        "Drop a component that grows to over this many times its area (paper: 5).",
        low=1,
        high=1e6,
    )
    min_contrast: float = option(
        20.0,
        "Drop components this near their background in RGB. Lower it for faint text.",
        low=0,
        high=450,
        only=[when("rule", "contrast")],
    )


@dataclass(frozen=True)
class GradfeatOptions:
    """Add each component's 200 gradient-direction features.

    They are sums over 5 x 5 zones of a 35 x 35 patch, in eight directions. A model for
    `svm-filter` suits only the values of these options that it was trained with.

    Example: swt examples/pictures/signs.jpg | sce | gradfeat -o features.jsonl
    """

    margin: float = option(
        0.4, "Surroundings to take in, as a share of the box's mean side (paper: 0).", low=0, high=1
    )
    mask_share: float = option(
        0.3, "How much of the patch is the component's mask, not the picture.", low=0, high=1
    )
    power: float = option(0.5, "Raise the sums to this power (paper: 1).", low=0.1, high=1)


@dataclass(frozen=True)
class SvmFilterOptions:
    """Score components with a support vector machine, and drop those unlikely to be characters.

    Example: swt examples/pictures/signs.jpg | sce | gradfeat | svm-filter | group-lines
    """

    model: str = option("svm", "A shipped model's name, or a file from `train svm`.")
    min_score: float = option(0.3, "Drop components that score less.", low=0, high=1)


@dataclass(frozen=True)
class CctOptions(ComponentLinkOptions):
    """Chain characters, and recover missed ones by their colour.

    This is the paper's Character Color Transform. If the record holds words, it instead settles
    each word's polarity and replaces its components by all its ink, as separate characters.

    Example: swt examples/pictures/signs.jpg | sce | gradfeat | svm-filter | cct | group-lines
    """

    rule: ColorTest = option(
        "contrast",
        "What --tolerance multiplies: the contrast, or the variance as in Eq. 1.",
        only=[ON_COMPONENTS],
    )
    tolerance: float = option(
        0.45,
        "How far a pixel's colour may be from a character's (paper: 3 variances).",
        low=0,
        high=100,
    )
    reach: float = option(
        0.5,
        "How far past a line's ends to search, in heights (paper: no limit).",
        low=0,
        high=1e6,
        only=[ON_COMPONENTS],
    )
    height_ratio: float = option(
        2.0,
        "The largest ratio of heights to the basic character (paper: 2.5).",
        low=1,
        high=10,
        only=[ON_COMPONENTS],
    )
    offset: float = option(
        0.35,
        "How far off the line a character may be, in heights (paper: 0.5).",
        low=0,
        high=10,
        only=[ON_COMPONENTS],
    )
    basic_evidence: float = option(
        0.8,
        "Search only from chains whose scores add up to this much (paper: all).",
        low=0,
        high=1000,
        only=[ON_COMPONENTS],
    )


SWT = Stage(
    "swt", SwtOptions, "scenetext.stages.stroke.swt:run", starts="stroke", finds="components"
)
SCE = Stage("sce", SceOptions, "scenetext.stages.stroke.sce:run", needs=("swt", "cold"))
GRADFEAT = Stage(
    "gradfeat", GradfeatOptions, "scenetext.stages.stroke.gradfeat:run", needs=("swt", "cold")
)
SVM_FILTER = Stage(
    "svm-filter",
    SvmFilterOptions,
    "scenetext.stages.stroke.svm_filter:run",
    needs=("gradfeat",),
)
CCT = Stage("cct", CctOptions, "scenetext.stages.stroke.cct:run", needs=("swt", "cold"))
