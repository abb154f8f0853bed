"""The products on sale, read from one file for each department."""

import json
from pathlib import Path


def _departments():
    for path in sorted((Path(__file__).parent / "data").glob("*.json")):
        yield path.stem, json.loads(path.read_text())


def prices():
    return {sku: cents for _, items in _departments() for sku, cents in items.items()}


def departments():
    return {sku: name for name, items in _departments() for sku in items}
