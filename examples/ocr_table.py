"""Read the text in pictures with Tesseract, into a table that you can search.

    python examples/ocr_table.py photos/ -o words.csv
    grep -i harbour words.csv

Each row gives a word's reading, its image, frame and box. Needs `tesseract` on the path.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from scenetext.core.text import csv_cell


def read_crops(folder: Path, files: list[str], language: str) -> list[str]:
    """One process with a list of files is several times as fast as one for each."""
    if not files:
        return []
    (folder / "list.txt").write_text("".join(f"./{file}\n" for file in files), "utf-8")
    pages = subprocess.run(
        ["tesseract", "list.txt", "stdout", "--psm", "7", "-l", language],
        cwd=folder,
        env=os.environ | {"OMP_THREAD_LIMIT": "1"},
        capture_output=True,
        encoding="utf-8",
    )
    if pages.returncode:
        sys.exit(pages.stderr)
    return [" ".join(page.split()) for page in pages.stdout.split("\f")][: len(files)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="+", help="images, videos, folders or record files")
    parser.add_argument("-o", "--output", type=Path, required=True, help="a new CSV file")
    parser.add_argument("--language", default="eng", help="as Tesseract names it")
    arguments = parser.parse_args()
    if arguments.output.exists():
        parser.error(f"{arguments.output} exists")
    with tempfile.TemporaryDirectory() as crops:
        command = ["scenetext", "crop", "--height", "48", "-o", crops, "--", *arguments.inputs]
        status = subprocess.run(command).returncode
        if not (index := Path(crops, "index.csv")).exists():
            return status
        with index.open(encoding="utf-8", newline="") as file:
            header, *rows = csv.reader(file)
        texts = read_crops(Path(crops), [row[0] for row in rows], arguments.language)
    with arguments.output.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["text", *header[1:]])
        table.writerows([csv_cell(text), *row[1:]] for text, row in zip(texts, rows, strict=True))
    return status


if __name__ == "__main__":
    sys.exit(main())
