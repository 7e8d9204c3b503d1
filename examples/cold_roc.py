"""The COLD paper's figure 10: ROC curves of its component forest for clouds up to k = 2..12.

    python examples/cold_roc.py DATA/icdar2013/train -o roc.png

Each folder's train images grow the forests, and those in its validation.txt test them. The areas
under the curves go to standard output. Needs scikit-learn and matplotlib.
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import auc, roc_curve

from scenetext.core.errors import InputError, ScenetextError
from scenetext.core.records import Record
from scenetext.formats.datasets import Split, load_dataset
from scenetext.io.output import open_output
from scenetext.run.pipeline import recipe_calls
from scenetext.stages.cold.clouds import equation_1_names
from scenetext.stages.cold.stage import describe_components
from scenetext.training.forest import PLANS
from scenetext.training.forest_fit import Examples, fit_forest
from scenetext.training.forest_labels import UNSURE, label_components
from scenetext.training.sets import spread_over

KS = (2, 4, 6, 8, 10, 12)


def examples_of(folders: list[Path], split: Split, recipe: str, most: int) -> list[Examples]:
    images = []
    sets = (load_dataset(folder, split, ignore_exif=True) for folder in folders)
    for sample in (s for samples in sets for s in spread_over(samples, most)):
        picture = sample.picture()
        record = Record(recipe=recipe, image="", width=picture.width, height=picture.height)
        recipe_calls(recipe)[0].run(record, picture)
        table, polygons = describe_components(record, max(KS))
        labels = label_components(sample.truth, record.components, polygons)
        sure = np.flatnonzero(labels != UNSURE)
        images.append(Examples(table.take(sure), labels[sure]))
    if not images:
        raise InputError(f"{folders[0]}: no {split} images; validation.txt lists those to test on")
    return images


def plot_curves(train: list[Examples], test: list[Examples], output: Path) -> None:
    labels = np.concatenate([image.labels for image in test])
    figure = Figure(figsize=(5, 5), layout="constrained")
    axes = figure.add_subplot(xlabel="False positive rate", ylabel="True positive rate")
    print("| k | Features | AUC |\n|---|---|---|")
    for k in KS:
        forest = fit_forest(train, equation_1_names(k), PLANS["cold-paper"].component, seed=0)
        false, true, _ = roc_curve(labels, np.concatenate([forest.vote(i.table) for i in test]))
        axes.plot(false, true, label=f"k = {k}: AUC {auc(false, true):.3f}")
        print(f"| {k} | {3 * k} | {auc(false, true):.3f} |")
    axes.legend(loc="lower right")
    with open_output(output) as file:
        figure.savefig(file, format="png", dpi=120)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folders", nargs="+", type=Path, help="labelled folders")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the PNG file to write")
    parser.add_argument("--recipe", choices=list(PLANS), default="cold-paper", help="whose `cold`")
    parser.add_argument("--most", type=int, default=200, help="images from each folder and split")
    given = parser.parse_args()
    try:
        train = examples_of(given.folders, "train", given.recipe, given.most)
        test = examples_of(given.folders, "validation", given.recipe, given.most)
        plot_curves(train, test, given.output)
    except ScenetextError as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
