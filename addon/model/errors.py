"""The errors that a user is meant to read."""

from __future__ import annotations

from .remarks import Remark, Remarks


class Refusal(RuntimeError):
    """An error for the user, made of remarks. A plain text becomes one."""

    def __init__(self, *causes: Remark | str) -> None:
        self.remarks = [Remark("refused", c) if isinstance(c, str) else c for c in causes]
        super().__init__(". ".join(map(str, self.remarks)))


class BakeError(Refusal):
    """Nothing could be baked, and nothing was changed."""


def nothing_to_bake(skipped: Remarks) -> BakeError:
    return BakeError("Nothing to bake", *skipped.frozen() or ["Select a mesh object"])
