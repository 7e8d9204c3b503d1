"""The options of `group-lines` that apply to components. Nothing here loads a heavy library."""

from dataclasses import dataclass
from typing import Literal

from scenetext.core.stage import ON_COMPONENTS, option, when

LinkRule = Literal["similar", "stroke-paper", "cold-paper"]
_ANY_RULE, _SIMILAR = [ON_COMPONENTS], [ON_COMPONENTS, when("link", "similar")]


@dataclass(frozen=True)
class ComponentLinkOptions:
    """When two components may follow each other in a line."""

    link: LinkRule = option(
        "similar",
        "The rule that links neighbouring components: ours, the stroke paper's (horizontal only), "
        "or the COLD paper's Eq. 2.",
        only=_ANY_RULE,
    )
    max_tilt: float = option(
        90.0,
        "Seek lines of components up to this many degrees from horizontal. Lower it if all your "
        "text is level.",
        low=0,
        high=90,
        only=_ANY_RULE,
    )
    link_gap: float = option(
        1.8,
        "The widest gap between components, in heights. Raise it for widely spaced letters.",
        low=0,
        high=10,
        only=_SIMILAR,
    )
    link_height: float = option(
        2.0, "The largest ratio of neighbours' heights.", low=1, high=10, only=_SIMILAR
    )
    link_color: float = option(
        130.0,
        "The largest RGB distance between neighbours. Raise it for letters of many colours.",
        low=0,
        high=450,
        only=_SIMILAR,
    )


@dataclass(frozen=True)
class ComponentGroupingOptions(ComponentLinkOptions):
    """How chains of components become lines and words."""

    gap_factor: float = option(
        1.5,
        "Break words at gaps over this many median gaps, plus --gap-margin (paper: 2).",
        low=0,
        high=100,
        only=_ANY_RULE,
    )
    gap_margin: float = option(
        0.17,
        "Added to the gap that breaks words, in line heights. Raise it if words fall apart.",
        low=0,
        high=100,
        only=_ANY_RULE,
    )
    gap_floor: float = option(
        0.0,
        "Never break words at a gap of this many pixels or fewer (paper: 5).",
        low=0,
        high=10_000,
        only=_ANY_RULE,
    )
    min_evidence: float = option(
        0.0,
        "Drop lines whose components' scores add up to less than this.",
        low=0,
        high=1000,
        only=_ANY_RULE,
    )
    min_mean_score: float = option(
        0.0,
        "Drop lines whose components score less than this on average.",
        low=0,
        high=1,
        only=_ANY_RULE,
    )
    min_components: int = option(
        1, "Drop lines of fewer components than this.", low=1, high=1000, only=_ANY_RULE
    )
    max_overlap: float = option(
        0.5,
        "Drop a line of components if more than this share of it lies in a better one.",
        low=0,
        high=1,
        only=_ANY_RULE,
    )
    component_padding: float = option(
        0.1,
        "The margin at the ends of a word of components, in heights; half of it goes above and "
        "below.",
        low=0,
        high=1,
        only=_ANY_RULE,
    )
