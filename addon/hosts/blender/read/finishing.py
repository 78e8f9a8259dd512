"""Completes what was read of a scene with what Cycles evaluates, and with the rules for light."""

from __future__ import annotations

import itertools
import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ....model.geometry import Placement
from ....model.lighting import Lighting
from ..layout.pairing import Layout
from .cycles.runner import answers
from .lighting import Lights
from .linking import Chain, Links, ray_visibility
from .materials.filling import Filling, Use
from .pieces import Piece, placements_of


def finished(
    poses: Sequence[Sequence[Piece]], lights: Lights | None, layout: Layout
) -> tuple[list[list[Placement]], Lighting | None]:
    """The placements of each pose, and the lighting. Cycles runs once at most."""
    pieces = list(itertools.chain(*poses))
    placements = [placement for each in poses for placement in placements_of(each)]
    unfinished = {index: _use(each) for index, each in enumerate(pieces) if each.shape.gaps}
    filling = Filling(list(unfinished.values()))
    found = answers([*filling.requests(), *(lights.requests() if lights else ())])
    for index, mesh in zip(unfinished, filling.meshes(found), strict=True):
        placements[index] = replace(placements[index], mesh=mesh)
    lighting = None
    if lights:
        # A copy is lit as its source is, which the collections of light linking name.
        chains = {p.chain: (*p.chain, *layout.sources_of.get(p.obj, ())[:1]) for p in pieces}
        glowing = {each.chain for each in pieces if each.shape.mesh.emission}
        links = Links([*lights.emitters, *glowing], chains.values())
        rules = {chain: _rules(chain, named, links) for chain, named in chains.items()}
        for index, piece in enumerate(pieces):
            fields = dict(rules[piece.chain])
            fields["shadowless"] |= piece.shape.shadowless
            placements[index] = replace(placements[index], **fields)
        lighting = lights.lighting(found, links)
    rest = iter(placements)
    return [list(itertools.islice(rest, len(each))) for each in poses], lighting


def _use(piece: Piece) -> Use:
    name = f"{zlib.crc32(piece.matrix.tobytes()):x}" if piece.member else piece.obj.name
    return Use(piece.shape.mesh, piece.shape.gaps, piece.chain[0], piece.matrix, name)


def _rules(chain: Chain, named: Chain, links: Links) -> dict[str, Any]:
    return {**ray_visibility(chain), **links.of_object(named), "links": links.of_emitter(chain)}
