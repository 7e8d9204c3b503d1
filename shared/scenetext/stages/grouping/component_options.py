"""The options of `group-lines` that apply to components. Nothing here loads a heavy library."""

from dataclasses import dataclass
from typing import Literal

from scenetext.core.stage import option

LinkRule = Literal["similar", "stroke-paper", "cold-paper", "cold-link"]


@dataclass(frozen=True)
class ComponentLinkOptions:
    """When two components may follow each other in a line."""

    link: LinkRule = option(
        "similar",
        "The rule that links neighbouring components: ours; the stroke paper's (horizontal only); "
        "the COLD paper's Eq. 2 as printed; or Eq. 2 testing the direction of the link.",
    )
    max_tilt: float = option(
        90.0, "Seek lines of components up to this many degrees from horizontal.", low=0, high=90
    )
    link_gap: float = option(
        1.8, "Rule `similar`: the widest gap between components, in heights.", low=0, high=10
    )
    link_height: float = option(
        2.0, "Rule `similar`: the largest ratio of neighbours' heights.", low=1
    )
    link_color: float = option(
        130.0, "Rule `similar`: the largest RGB distance between neighbours' colours.", low=0
    )


@dataclass(frozen=True)
class ComponentGroupingOptions(ComponentLinkOptions):
    """How chains of components become lines and words."""

    gap_factor: float = option(
        1.5, "Break words at gaps over this many median gaps, plus --gap-margin (paper: 2).", low=0
    )
    gap_margin: float = option(
        0.17, "Added to the gap that breaks words, in line heights (paper: 0).", low=0
    )
    gap_floor: float = option(
        0.0, "Never break words at a gap of this many pixels or fewer (paper: 5).", low=0
    )
    min_evidence: float = option(
        0.0, "Drop lines whose components' scores add up to less than this.", low=0
    )
    min_mean_score: float = option(
        0.0, "Drop lines whose components score less than this on average.", low=0, high=1
    )
    min_components: int = option(1, "Drop lines of fewer components than this.", low=1)
    max_overlap: float = option(
        0.5,
        "Drop a line of components if more than this share of it lies in a better one.",
        low=0,
        high=1,
    )
    component_padding: float = option(
        0.1,
        "The margin at the ends of a word of components, in heights; half of it goes above and "
        "below (paper: 0).",
        low=0,
        high=1,
    )
