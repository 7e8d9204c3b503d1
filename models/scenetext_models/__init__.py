"""Trained weights, each with a card (NAME.md) that gives its data, command and score."""

from pathlib import Path

FOLDER = Path(__file__).parent
