"""Labelled files, from a manifest or from `real/` and `fake/` folders."""

from authenticity.datasets.example import Example
from authenticity.datasets.files import walk
from authenticity.datasets.sources import load_examples

__all__ = ["Example", "load_examples", "walk"]
