"""What must hold after any step, judged from what Blender shows."""

import json
import struct

import bpy
import numpy as np
import scenes
from workshop import COPY, DISTANCE, copies, shown, sources_of

import vertex_ao
from vertex_ao.hosts.blender.data import authorship, records
from vertex_ao.hosts.blender.layout.pairing import Layout
from vertex_ao.hosts.blender.stored.bakes import stored_bakes
from vertex_ao.model.maps import CHANNELS, letters_of

NOISE = 0.08  # RMS over one object. A missing or misplaced plate gives 0.2 or more.
_FRESH = "Fresh"


def shades():
    """The colours of every object that shows."""
    return {
        (obj.name, name): scenes.colors(obj, name)
        for obj in shown()
        if obj.type == "MESH"
        for name in obj.data.color_attributes.keys()  # noqa: SIM118
    }


def rms(first, second):
    return float(np.sqrt(np.mean((first - second) ** 2))) if len(first) else 0


def assert_bakes_are_fresh(stale):
    """Each result that shows and is not named equals a first bake of a twin of the scene."""
    layout = Layout()
    if any(COPY in bpy.data.objects[name] for name in stale):
        return  # the shadows are already where those copies will be
    for bake in stored_bakes(layout):
        if bake.view is not layout.side():
            continue  # it was baked for the other side
        hidden = {each.obj.data for each in bake.members if not each.obj.visible_get()}
        members = [each for each in bake.members if each.obj.data not in hidden]
        # A floor is tied to the result that the tiles share, and the twin lacks a hidden tile, or
        # one that only its copy has outlived.
        tied = any(m.obj.data.users > 1 for m in bake.members if m.obj.data in hidden)
        tied |= "Tile3" not in bpy.data.objects and "Tile3_AO" in bpy.data.objects
        members = [each for each in members if not tied or each.obj.location.z]
        # The parts of an instance that is Bake Only shade one another, and their twins cannot.
        members = [each for each in members if not _is_part_of_a_loner(each.obj)]
        if not any(each.obj.name not in stale for each in members):
            continue
        fresh = _fresh_values([each.obj for each in members], bake.settings)
        for obj, record, *_ in (each for each in members if each.obj.name not in stale):
            letter = letters_of(record.settings)[0]
            baked = authorship.is_baked(authorship.fields_of(obj.data, record.attribute), letter)
            values = record.destination(obj.data).read()[:, CHANNELS[letter]]
            expected = 1 - record.settings.strength * (1 - fresh[obj][:, None])
            error = rms(values[baked], expected[baked])
            assert error < NOISE, f"{obj.name}, {record.attribute} {letter}: off by {error:.2f}"


def _is_part_of_a_loner(obj):
    sources = sources_of(obj) if COPY in obj and obj.parent else []
    return any(each.vertex_ao_role == "BAKE_ONLY" or not each.visible_shadow for each in sources)


def _fresh_values(baked, settings):
    scene, twins, meshes = bpy.data.scenes.new("Twin"), {}, {}
    for obj in (each for each in shown() if each.type == "MESH" or each.instance_collection):
        key = obj if COPY in obj else obj.data
        if obj.data and key not in meshes:
            meshes[key] = obj.data.copy()
        twin = twins[obj] = bpy.data.objects.new(obj.name.replace("_AO", ""), meshes.get(key))
        instancing = () if obj.data else ("instance_type", "instance_collection")
        for name in (*instancing, "matrix_world", "visible_shadow"):
            setattr(twin, name, getattr(obj, name))
        twin.hide_render, twin.vertex_ao_role = obj.hide_render, obj.vertex_ao_role
        scene.collection.objects.link(twin)
    try:
        with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
            chosen = [twins[obj] for obj in baked]
            domain = "POINT" if settings.destination == "WEIGHTS" else "CORNER"
            output = {"attribute": _FRESH, "map": settings.map, "domain": domain}
            vertex_ao.bake(chosen, distance=DISTANCE, **output)
        return {obj: scenes.ao(twins[obj], _FRESH) for obj in baked}
    finally:
        bpy.data.batch_remove([scene, *twins.values(), *meshes.values()])


def assert_copies_match_their_sources(stale, spared):
    """A copy that is neither edited nor named has its source's place, look and bakes."""
    bpy.context.view_layer.update()
    for copy in (each for each in copies() if each.type == "MESH" and each.visible_get()):
        sources = sources_of(copy)
        if copy.name in stale or copy[COPY]["key"] or not sources or sources[0].name in spared:
            continue
        (source,) = sources
        own = {each.attribute for each, _ in records.bakes_of(copy)}
        if not own:
            continue
        assert copy.location == source.location, copy.name
        assert copy.get("weight") == source.get("weight"), copy.name
        assert source.active_material in {None, copy.active_material}, copy.name
        same_corners = len(copy.data.loops) == len(source.data.loops) and not source.modifiers
        if same_corners and ".vertex_ao_added" not in copy.data.attributes:
            assert copy.data.uv_layers[0].uv[0].vector == source.data.uv_layers[0].uv[0].vector
            for name in set(source.data.color_attributes.keys()) - own:
                inherited = scenes.colors(copy, name), scenes.colors(source, name)
                assert rms(*inherited) < 1e-3, f"{copy.name} has an old {name}"


def assert_one_side_shows(artist):
    """In every view layer of every scene, and in its render."""
    standing_for = {}
    for copy in copies():
        for source in sources_of(copy):
            standing_for.setdefault(source.name, []).append(copy)
    for layer in (layer for scene in bpy.data.scenes for layer in scene.view_layers):
        layer.update()
        rendered, included = _rendered(layer.layer_collection), _included(layer.layer_collection)
        is_first = layer == bpy.context.view_layer
        for name in artist.layout.keys() - artist.tampered:
            source, own = bpy.data.objects[name], standing_for.get(name, [])
            is_joined = any("parts" in copy[COPY] for copy in own)
            hidden = artist.layout[name]
            expected = source in included and not (is_first and "eye" in hidden)
            sides = [source in included and source.visible_get(view_layer=layer)]
            sides += [any(c in included and c.visible_get(view_layer=layer) for c in own)]
            if expected or not is_joined:
                assert sum(sides) == expected, f"{name} in {layer.name}: {sides}"
            if source in included and "render" not in hidden and source.type == "MESH":
                sides = [source in rendered, any(copy in rendered for copy in own)]
                # A copy takes over a change to this switch at the next Update.
                assert sum(sides) == 1 or (name in artist.switched and not sides[0]), (name, sides)


def _included(layer):
    own = () if layer.exclude else layer.collection.objects
    return set(own).union(*map(_included, layer.children))


def _rendered(layer):
    if layer.collection.hide_render:
        return set()
    own = () if layer.exclude else layer.collection.objects
    return {obj for obj in own if not obj.hide_render}.union(*map(_rendered, layer.children))


def assert_export_holds_what_shows(path):
    baked = [o for o in shown() if o.type == "MESH" and "AO" in o.data.color_attributes]
    if not baked:
        return
    scenes.select(*baked)
    options = {"attribute": "AO", "channel": "RGB", "map": "AO", "children": False}
    bpy.ops.export_scene.vertex_ao(filepath=str(path), **options)
    exported = _first_colors(path)
    assert exported.keys() == {obj.name for obj in baked}
    for obj in (each for each in baked if not each.modifiers):
        values = scenes.ao(obj).clip(0, 1)
        gaps = np.abs(exported[obj.name][:, None] - values[None])
        assert max(gaps.min(axis=0).max(), gaps.min(axis=1).max()) < 1e-3, obj.name


def _first_colors(path):
    """The red of COLOR_0, for each node of a GLB that has a mesh."""
    data = path.read_bytes()
    (length,) = struct.unpack_from("<I", data, 12)
    tree, binary = json.loads(data[20 : 20 + length]), data[28 + length :]

    def red(index):
        accessor = tree["accessors"][index]
        view = tree["bufferViews"][accessor["bufferView"]]
        kind, full = {5126: ("<f4", 1), 5123: ("<u2", 65535)}[accessor["componentType"]]
        start = view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
        width = {"VEC3": 3, "VEC4": 4}[accessor["type"]]
        return np.frombuffer(binary, kind, accessor["count"] * width, start)[::width] / full

    return {
        node["name"]: np.concatenate(
            [
                red(each["attributes"]["COLOR_0"])
                for each in tree["meshes"][node["mesh"]]["primitives"]
            ]
        )
        for node in tree["nodes"]
        if "mesh" in node
    }


def layout_contents(names):
    """What only the artist may change."""
    return {
        name: (
            obj.location[:],
            sorted(each.name for each in obj.users_collection),
            obj.data and [vertex.co[:] for vertex in obj.data.vertices],
            obj.vertex_ao_role,
        )
        for name in names
        if (obj := bpy.data.objects[name])
    }


def assert_layout_is_original(artist):
    """Call it when the copies have been removed."""
    bpy.context.view_layer.update()
    for obj in bpy.context.scene.objects:
        assert not [name for name in obj.keys() if name in {COPY, "vertex_ao_hidden"}], obj.name  # noqa: SIM118
    included = _included(bpy.context.view_layer.layer_collection)
    for name, hidden in artist.layout.items():
        obj = bpy.data.objects[name]
        assert (obj.hide_viewport, obj.hide_render) == (False, "render" in hidden), name
        assert obj not in included or obj.hide_get() == ("eye" in hidden), name
    assert {obj.name for obj in shown()} <= artist.layout.keys() | artist.loose
    names = {each.name.split(".")[0] for each in bpy.data.collections}
    assert names <= {"Props", "Kit", "Edited Copies"}
