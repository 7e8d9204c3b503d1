"""The recipes that begin with the Stroke Width Transform, and its steps inside proposed words."""

from scenetext.core.stage import Step
from scenetext.stages.grouping.options import GROUP_LINES
from scenetext.stages.stroke.options import CCT, GRADFEAT, SCE, SVM_FILTER, SWT
from scenetext.stages.verify.options import CNN_VERIFY, PAPER_VALUES

_EQUATION_1 = {"rule": "variance", "tolerance": 3.0}
_PAPER_LINKS = {"link": "stroke-paper", "max_tilt": 0.0}
_PAPER_SEARCH = {"reach": 1e6, "height_ratio": 2.5, "offset": 0.5, "basic_evidence": 0.0}
_PAPER_WORDS = {"gap_factor": 2.0, "gap_margin": 0.0, "gap_floor": 5.0, "component_padding": 0.0}

INSIDE_WORDS: tuple[Step, ...] = (
    Step(SWT, {"blur": 0.7, "edge": 50.0}),
    Step(SCE),
    Step(GRADFEAT),
    Step(SVM_FILTER, {"min_score": 0.0}),
    Step(CCT, {"tolerance": 0.55}),
)

RECIPES = {
    "stroke": (
        Step(SWT),
        Step(SCE),
        Step(GRADFEAT),
        Step(SVM_FILTER),
        Step(CCT),
        Step(GROUP_LINES, {"min_evidence": 0.6, "min_mean_score": 0.5}),
        Step(CNN_VERIFY, {"min_score": 0.9}),
    ),
    "stroke-paper": (
        Step(SWT, {"levels": 1, "tolerance": 30.0, "max_width": 100}),
        Step(SCE, _EQUATION_1 | {"growth": 5.0}),
        Step(GRADFEAT, {"margin": 0.0, "mask_share": 0.0, "power": 1.0}),
        Step(SVM_FILTER, {"model": "svm-paper", "min_score": 0.5}),
        Step(CCT, _EQUATION_1 | _PAPER_LINKS | _PAPER_SEARCH),
        Step(GROUP_LINES, _PAPER_LINKS | _PAPER_WORDS),
        Step(CNN_VERIFY, PAPER_VALUES),
    ),
}
