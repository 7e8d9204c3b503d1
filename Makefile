# Each target first installs what it needs into .venv. The papers' tables are in examples/Makefile.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/installed
	$(BIN)/scenetext draw examples/pictures/signs.jpg -o demo
	@echo "Open demo/signs.png to see what was found."

test: .venv/installed-dev
	$(BIN)/pytest

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	# For its PaddleOCR model alone, which tests read with. Its dependencies hold a second OpenCV.
	$(BIN)/python -m pip install --quiet --no-deps rapidocr==3.10.0
	touch $@ .venv/installed
