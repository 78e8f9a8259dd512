"""Imports a model so that Blender knows which of its colours an earlier bake wrote.

Those colours are then never taken for paint, and an export marks them again.
"""

from __future__ import annotations

import itertools
import json
from typing import Any

import bpy
import numpy as np

from ...baking.paint import must_be_kept
from ...hosts import srgb
from ...hosts.blender.data import attributes, authorship, destinations
from ...hosts.blender.data.destinations import UVMap
from ...hosts.blender.data.hidden import HiddenFields
from ...hosts.blender.data.meshes import column
from ...hosts.blender.export.color_sets import TOLERANCE
from ...hosts.fbx.colors import baked_layers
from ...hosts.fbx.records import FbxFile, can_patch
from ...hosts.gltf import marks, unlit
from ...hosts.gltf.container import Container, Json
from ...hosts.gltf.decoders import Decoders
from ...hosts.gltf.document import Document, reading
from ...hosts.ply.colors import PAINT, baked_letters
from ...hosts.ply.file import PlyFile
from ...model.geometry import Floats
from ..tasks import GLTF, ending
from ..work import Work
from . import load

_TAG = "vertex_ao_paint"  # in a glTF mesh's extras, which Blender makes custom properties
_OWN_TAG = "vertex_ao_own_sets"


def load_with_bakes(work: Work) -> None:
    """Open the input as the current scene."""
    source = work.task.input
    if ending(source) in GLTF:
        load(work, _tagged_gltf(work))
        for mesh in bpy.data.meshes:
            if (paint := mesh.pop(_TAG, None)) is not None:
                _adopt_gltf_bake(mesh, paint, work)
            for place, name in json.loads(mesh.pop(_OWN_TAG, "{}")).items():
                _adopt_own_set(mesh, place, name)
        return
    load(work)
    if ending(source) == ".ply" and (letters := baked_letters(PlyFile(source.read_bytes()))):
        for mesh in bpy.data.meshes:
            _adopt_ply_bake(mesh, letters, work)
    elif ending(source) == ".fbx" and can_patch(source):
        layers = baked_layers(FbxFile(source.read_bytes()))
        for mesh in bpy.data.meshes:
            for name in layers.keys() & mesh.color_attributes.keys():
                _adopt_fbx_bake(mesh, name, layers[name])
            for name in layers.keys() & mesh.uv_layers.keys():
                authorship.mark(HiddenFields(mesh, name), layers[name])


def _tagged_gltf(work: Work) -> bytes | None:
    """A copy in which each baked mesh has the number of its painted set, or 0 if it has none."""
    with reading("a mesh or an accessor"):
        if not marks.has_bake(Container.parse(work.task.input.read_bytes()).tree):
            return None
        document = Document(work.task.input, Decoders(), binary=True, keep_links=False)
        unlit.Materials(document)  # it puts back those that a bake has replaced
        for mesh in document.tree.get("meshes", ()):
            baked = (each for each in mesh["primitives"] if marks.holds_bake(document, each))
            paints = {marks.paint_set(document, each) for each in baked} - {marks.FIRST}
            tags: Json = {_TAG: int(max(paints).removeprefix("COLOR_") or 0)} if paints else {}
            if own := marks.own_sets(document, mesh["primitives"]):
                tags[_OWN_TAG] = json.dumps(own)
            if tags:
                extras = mesh["extras"] if isinstance(mesh.get("extras"), dict) else {}
                mesh["extras"] = extras | tags
        return document.to_bytes()


def _adopt_gltf_bake(mesh: Any, paint_set: int, work: Work) -> None:
    sets, paint = mesh.color_attributes, None
    if 0 < paint_set < len(sets):
        paint = attributes.read(mesh, sets[paint_set].name, sets[0].domain)
        sets.remove(sets[paint_set])
    if sets:  # the file does not say which channels are baked, but the others equal the paint
        changes = np.abs(attributes.read(mesh, sets[0].name) - (1 if paint is None else paint))
        letters = "".join(itertools.compress("RGBA", changes.max(axis=0, initial=0) > TOLERANCE))
        _part(mesh, letters or "RGB", paint, work)


def _adopt_own_set(mesh: Any, place: str, name: str) -> None:
    if place.startswith("TEXCOORD_") and (number := int(place[9:])) < len(mesh.uv_layers):
        mesh.uv_layers[number].name = name
        uv_map = UVMap(mesh, mesh.uv_layers[number].name)
        uv_map.write(uv_map.read() * (1, -1, 1, 1) + (0, 1, 0, 0))  # the importer has turned V over
        authorship.mark(HiddenFields(mesh, uv_map.name), "RG")
    elif place in mesh.attributes:
        authorship.mark(HiddenFields(mesh, place), "RGB" if place in mesh.color_attributes else "R")


def _adopt_ply_bake(mesh: Any, letters: str, work: Work) -> None:
    """Blender imports the paint that the bake replaced as one plain attribute for each channel."""
    if PAINT not in mesh.color_attributes:
        return
    paint = attributes.read(mesh, PAINT)
    for index, letter in enumerate("RGBA"):
        if kept := mesh.attributes.get(f"{PAINT}_{letter.lower()}"):
            values = column(kept.data, "value", np.float32)
            is_srgb = work.ply_colors == "SRGB" and letter != "A"
            paint[:, index] = srgb.decode(values) if is_srgb else values
            mesh.attributes.remove(kept)
        elif letter in letters:
            paint[:, index] = 1
    _part(mesh, letters, paint if must_be_kept(paint) else None, work)


def _part(mesh: Any, letters: str, paint: Floats | None, work: Work) -> None:
    """Move the bake from the first colours to where this bake writes, as a patch replaces it.

    Materials read the first colours, so those get the paint back, or else become white.
    """
    settings = work.settings
    sets, target = mesh.color_attributes, destinations.target(mesh, settings).name
    first, domain = sets[0].name, sets[0].domain
    if target in sets or work.has_own_set or settings.destination != "COLOR":
        authorship.mark(HiddenFields(mesh, first), letters)
        if paint is not None and must_be_kept(paint[:, ["RGBA".index(each) for each in letters]]):
            attributes.write(mesh, sets.new("Paint", "FLOAT_COLOR", domain).name, paint)
        return
    white = np.ones((len(sets[0].data), 4), np.float32)
    sets.new(target, settings.data_type, settings.domain)
    attributes.write(mesh, target, attributes.read(mesh, first, settings.domain))
    authorship.mark(HiddenFields(mesh, target), letters)
    attributes.write(mesh, first, white if paint is None else paint)


def _adopt_fbx_bake(mesh: Any, name: str, letters: str) -> None:
    """A bake is linear, and Blender has decoded it from sRGB along with the paint."""
    colors = attributes.read(mesh, name)
    baked = [index for index, letter in enumerate("RGB") if letter in letters]
    colors[:, baked] = srgb.encode(colors[:, baked])
    attributes.write(mesh, name, colors)
    authorship.mark(HiddenFields(mesh, name), letters)
