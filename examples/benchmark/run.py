"""Measure every recipe beside its peers. Run it on an idle machine.

    python examples/benchmark/run.py DATA results

It writes results/benchmark.md and results/benchmark.png; docs/benchmarks.md gives the method.
"""

import argparse
import compileall
import os
import sysconfig
from importlib.util import find_spec
from pathlib import Path

import accuracy
import compare
import extremes
from timing import quoted, run_together

RECIPES = ("fused", "fast", "stroke", "cold", "stroke-paper", "cold-paper", "fused --read")
PARTS = ("photographs", "forms", "documents", "commands", "accuracy", "extremes", "batch", "limits")
SIGNS = Path(__file__).parents[1] / "pictures" / "signs.jpg"


def _race(
    course: compare.Course, recipes: list[str], peers: list[str], given: argparse.Namespace
) -> list[compare.Result]:
    python, folder = compare.install_peers(given.peers_env), given.results
    rivals = dict.fromkeys([*map(course.baseline_for, recipes), *peers])
    entrants = [compare.recipe_entrant(recipe, course, folder) for recipe in recipes]
    entrants += [compare.peer_entrant(peer, python, course, folder) for peer in rivals]
    return compare.race(entrants, course, given.repeats)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds icdar2013/test and the other data sets")
    parser.add_argument("results", type=Path, help="the folder to write")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS[:5])
    parser.add_argument("--recipes", nargs="+", choices=RECIPES, default=RECIPES)
    parser.add_argument("--peers", nargs="+", choices=compare.PEERS, default=compare.PEERS)
    parser.add_argument("--peers-env", type=Path, default=Path(".venv-peers"), help="made if new")
    parser.add_argument("--repeats", type=int, default=3, help="runs to take the median of")
    parser.add_argument("--pages", type=int, default=100, help="of the PDF; lower it for a trial")
    given = parser.parse_args()
    os.environ["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # For the peers; scenetext sees to its own.
    for package in ("scenetext", "scenetext_tools"):  # As pip does on installing, but in a clone.
        compileall.compile_dir(Path(find_spec(package).origin).parent, quiet=2)
    folder = given.results
    folder.mkdir(parents=True, exist_ok=True)
    tuned = [recipe for recipe in given.recipes if recipe in RECIPES[:4]]

    tables = []
    if "photographs" in given.parts:
        course = compare.photographs(given.data)
        results = _race(course, given.recipes, given.peers, given)
        tables.append(compare.summary(results, course))
        tables += [compare.swt_alone(each, course) for each in results if each.name == "opencv-swt"]
        compare.plot(results, course, folder / "benchmark.png")
    dense = [recipe for recipe in given.recipes if recipe.startswith(("fused", "fast"))]
    if "forms" in given.parts:
        course = compare.forms(given.data)
        tables.append(compare.summary(_race(course, dense, [], given), course))
    if "documents" in given.parts:
        peers = ["ppocr-v6 --read", compare.UPRIGHT_PEER]
        for name, place in extremes.make_inputs("documents", folder, given.pages).items():
            course = compare.generated(name, place)
            tables.append(compare.summary(_race(course, dense, peers, given), course))
    if "commands" in given.parts:
        run_together(quoted("scenetext", "detect", "--read", SIGNS))  # Compiles the kernels.
        inputs = extremes.make_inputs("inputs", folder, given.pages)
        tables.append(extremes.time_commands(inputs, folder))
    if "accuracy" in given.parts:
        tables.append(accuracy.score_recipes(tuned, given.data, folder))
    if "extremes" in given.parts:
        inputs = extremes.make_inputs("inputs", folder, 1) | extremes.make_inputs(
            "textures", folder
        )
        tables.append(extremes.time_recipes(tuned, inputs, folder))
    if "batch" in given.parts:
        tables.append(extremes.time_long_batch(tuned, given.data / "icdar2013/test/images"))
    if "limits" in given.parts:
        tables.append(extremes.time_commands(extremes.make_inputs("largest", folder), folder))
    (folder / "benchmark.md").write_text("\n".join(tables), encoding="utf-8")


if __name__ == "__main__":
    main()
