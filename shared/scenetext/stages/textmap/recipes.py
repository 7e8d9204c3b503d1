"""The recipes that begin with the dense network."""

from scenetext.core.stage import Step
from scenetext.stages.grouping.options import GROUP_LINES
from scenetext.stages.stroke.recipes import INSIDE_WORDS
from scenetext.stages.textmap.options import TEXTMAP

RECIPES = {
    "fused": (Step(TEXTMAP), *INSIDE_WORDS, Step(GROUP_LINES)),
    "fast": (Step(TEXTMAP, {"size": 352, "detail": 0.7}), Step(GROUP_LINES)),
}
