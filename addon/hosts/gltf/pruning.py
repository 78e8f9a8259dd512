"""Removes from a file that Blender has exported what its materials no longer use."""

from __future__ import annotations

from collections.abc import Sequence

from .container import Json
from .document import Document
from .unlit import texture_references


def drop_unused_textures(file: Document) -> None:
    """With their images, samplers and bytes, and the names of extensions that nothing has."""
    tree = file.tree
    _keep(tree, "textures", "index", [r for m in tree["materials"] for r in texture_references(m)])
    textures = tree.get("textures", [])
    sources = [*textures, *(e for each in textures for e in each.get("extensions", {}).values())]
    _keep(tree, "samplers", "sampler", textures)
    dropped = _keep(tree, "images", "source", sources)
    sparse = (each["sparse"] for each in tree["accessors"] if "sparse" in each)
    users = [*tree["accessors"], *tree.get("images", ())]
    users += (each[part] for each in sparse for part in ("indices", "values"))
    views = {each["bufferView"] for each in dropped} - {each.get("bufferView") for each in users}
    file.replace_views(dict.fromkeys(views, b""))
    _keep(tree, "bufferViews", "bufferView", users)

    holders = [*tree["materials"], *textures]
    holders += (each for material in tree["materials"] for each in texture_references(material))
    present = {name for each in holders for name in each.get("extensions", ())}
    kinds = ("KHR_materials_", "KHR_texture_", "EXT_texture_")
    present |= {"KHR_materials_variants"}  # it stands on primitives
    for key in ("extensionsUsed", "extensionsRequired"):
        if names := [n for n in tree.pop(key, ()) if n in present or not n.startswith(kinds)]:
            tree[key] = names


def _keep(tree: Json, kind: str, key: str, users: Sequence[Json]) -> list[Json]:
    """Keep the entries that the users name under `key`, and return the others."""
    users = list({id(each): each for each in users if key in each}.values())
    entries = tree.pop(kind, [])
    places = {old: new for new, old in enumerate(sorted({each[key] for each in users}))}
    for each in users:
        each[key] = places[each[key]]
    if places:
        tree[kind] = [entries[old] for old in places]
    return [each for old, each in enumerate(entries) if old not in places]
