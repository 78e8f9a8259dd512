"""Game engines' names for the meshes that are never drawn: collision hulls and clothing cages."""

from __future__ import annotations

import re

_HELPER = re.compile(
    r"^(UCX|UBX|USP|UCP)_|(-(conv)?colonly|_(Outer|Inner)Cage)(\.\d+)?$", re.IGNORECASE
)


def is_helper(name: str) -> bool:
    return _HELPER.search(name) is not None
