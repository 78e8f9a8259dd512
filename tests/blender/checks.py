"""Comparisons for the tests. `scenes.py` stays free of pytest, which Blender lacks."""

import pytest


def named(remarks, words):
    """The objects that a report's remarks name, where they contain these words."""
    return {name for remark in remarks if words in remark.text for name in remark.objects}


def near(expected, within=0.02):
    return pytest.approx(expected, abs=within)
