"""The recipes that begin with `cold`."""

from typing import Any

from scenetext.core.stage import Step
from scenetext.stages.cold.options import COLD, RF_FILTER
from scenetext.stages.grouping.options import GROUP_LINES

Values = dict[str, Any]


def _recipe(cold: Values, rf_filter: Values, group_lines: Values) -> tuple[Step, ...]:
    return (
        Step(COLD, cold),
        Step(RF_FILTER, rf_filter),
        Step(GROUP_LINES, group_lines),
        Step(RF_FILTER, rf_filter, {"level": "line"}),
    )


RECIPES = {
    "cold": _recipe(
        {},
        {},
        {"min_evidence": 0.5, "component_padding": 0.2, "link_gap": 1.4, "gap_margin": 0.14},
    ),
    "cold-paper": _recipe(
        {"shapes": "edges", "color": False, "levels": 1, "largest": 256, "canny": 200.0},
        {"model": "cold-paper-forests", "component_score": 0.3, "line_score": 0.5},
        {"link": "cold-paper", "min_components": 2},
    ),
}
