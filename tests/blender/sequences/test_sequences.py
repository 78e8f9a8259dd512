"""The add-on's operators, mixed at random with an artist's edits, undo, saving and reopening.

VERTEX_AO_MINUTES   go on with new seeds for this long, in place of the fixed examples
"""

import contextlib
import copy
import os
import random
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

import bpy
import hypothesis
import hypothesis.strategies as st
import oracles
import pytest
import scenes
import workshop
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from workshop import COPY, COPY_EDITS, DISTANCE, SLOTS, SOURCE_EDITS, shown, sources_of

import vertex_ao
from vertex_ao.hosts.blender.bake import Bake, Recipient
from vertex_ao.ui.declared import panel_settings

pytestmark = pytest.mark.usefixtures("registered")
ops = bpy.ops.object
MINUTES = float(os.environ.get("VERTEX_AO_MINUTES", "0"))
EXAMPLES, STEPS = 24, 25
MOST_HEIGHTS = 9

picks = st.integers(0, 59)
subsets = st.sampled_from([0xFFFF, 0xFFFF, 0x5555, 0x00F0, 0x000F, 0x0003, 0x0006, 0x0001])
outputs = st.sampled_from(
    [
        *[{}] * 3,
        {"channel": "G"},
        {"attribute": "Second"},
        {"attribute": "Sky", "map": "SKY"},
        {"attribute": "Wind", "destination": "WEIGHTS"},
        {"attribute": "Masks", "destination": "UV", "channel": "G"},
        {"attribute": "_Shade", "destination": "FLOAT"},
    ]
)
ways = st.sampled_from([{}, {}, {}, {"join": True}, {"detail": "BUDGET", "detail_triangles": 40}])


@dataclass
class Artist:
    """What the artist has done, by the names of the objects."""

    layout: dict = field(default_factory=dict)  # each with the ways in which it is hidden
    heights: int = 0
    edits: set = field(default_factory=set)  # each copy with the name of its edit
    tampered: set = field(default_factory=set)  # sources whose sides were hidden or shown by hand
    spared: set = field(default_factory=set)  # sources whose copies may not follow them
    switched: set = field(default_factory=set)  # sources that were not always rendered
    loose: set = field(default_factory=set)  # copies that may have become ordinary objects


def pick(objects, index):
    objects = list(objects)
    return objects[index % len(objects)] if objects else None


def refused_or_done(operator, **options):
    """A refusal is an error report. Anything else that goes wrong prints a traceback."""
    try:
        if operator.poll():
            operator(**options)
    except RuntimeError as error:
        if "Traceback" in str(error):
            raise


class Day(RuleBasedStateMachine):
    steps = 0

    def __init__(self):
        super().__init__()
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        if not bpy.app.binary_path:
            # With no add-on at all, the wheels' partial undo of a deletion can lose links or crash.
            bpy.context.preferences.view.show_developer_ui = True
            bpy.context.preferences.experimental.use_undo_legacy = True
        self.folder = tempfile.TemporaryDirectory()
        self.artist, self.history = Artist(), []

    def teardown(self):
        self.folder.cleanup()

    @initialize(collections=st.booleans(), in_place=st.booleans(), way=ways)
    def start(self, collections, in_place, way):
        self.artist.heights = workshop.build(collections)
        self.artist.layout = {obj.name: set() for obj in bpy.context.scene.objects}
        if in_place:
            self.bake(0xFFFF, {})
        self.bake_to_copy(0xFFFF, {}, way)

    # The add-on

    @contextlib.contextmanager
    def sparing_the_layout(self):
        before = oracles.layout_contents(self.artist.layout)
        yield
        assert oracles.layout_contents(self.artist.layout) == before

    def select(self, subset):
        scenes.select(*(obj for index, obj in enumerate(shown()) if subset >> index % 16 & 1))

    @rule(subset=subsets, output=outputs)
    def bake(self, subset, output):
        self.select(subset)
        with self.sparing_the_layout():
            refused_or_done(ops.bake_vertex_ao, distance=DISTANCE, **output)

    @rule(subset=subsets, output=outputs, way=ways)
    def bake_to_copy(self, subset, output, way):
        self.select(subset)
        written = {mesh.name: mesh.color_attributes.keys() for mesh in self.layout_meshes()}
        with self.sparing_the_layout():
            refused_or_done(ops.bake_vertex_ao_to_copy, distance=DISTANCE, **output, **way)
        assert {m.name: m.color_attributes.keys() for m in self.layout_meshes()} == written

    @rule(subset=subsets, output=outputs)
    def click_the_button(self, subset, output):
        """What its operator does in a window, where Blender runs on between start and finish."""
        self.select(subset)
        settings = panel_settings(bpy.context.scene, distance=DISTANCE, **output)
        with self.sparing_the_layout(), contextlib.suppress(vertex_ao.BakeError):
            Bake(bpy.context.selected_objects, settings, Recipient.AUTO).finish()

    @rule(everything=st.sampled_from([False, False, False, True]))
    def update(self, everything):
        named, before = set(vertex_ao.stale()), oracles.shades()
        # A user of a mesh that holds no bake itself changes with those that do.
        meshes = {bpy.data.objects[name].data for name in named}
        named |= {obj.name for obj in shown() if obj.data in meshes and COPY not in obj}
        selected = {obj.name for obj in bpy.context.selected_objects}
        copied = {source for each in workshop.copies() for source in sources_of(each)}
        layout_shows = copied & set(shown()) and not any(COPY in obj for obj in shown())
        with self.sparing_the_layout():
            refused_or_done(ops.rebake_vertex_ao, only_stale=not everything)
        assert vertex_ao.stale() == []
        after = oracles.shades()
        for key in () if everything else before.keys() & after.keys():
            if key[0] not in named and before[key].shape == after[key].shape:
                assert oracles.rms(before[key], after[key]) < oracles.NOISE, key
        there = {obj.name for obj in shown()}
        assert {obj.name for obj in bpy.context.selected_objects} == selected & there
        assert not layout_shows or not any(COPY in obj for obj in shown())

    @rule()
    def update_again(self):
        self.update(everything=False)

    @rule(attribute=st.sampled_from(["AO", "Second", "Wind"]), frozen=st.booleans())
    def freeze(self, attribute, frozen):
        refused_or_done(ops.freeze_vertex_ao, attribute=attribute, frozen=frozen)

    @rule()
    def toggle(self):
        with self.sparing_the_layout():
            refused_or_done(ops.toggle_vertex_ao_copies)

    @rule()
    def toggle_again(self):
        self.toggle()

    @rule()
    def remove_copies(self):
        with self.sparing_the_layout():
            refused_or_done(ops.remove_vertex_ao_copies)
        self.artist.tampered, self.artist.spared = set(), set()

    @rule(subset=subsets, name=st.sampled_from(["use_vertex_ao_in_material", "reset_vertex_ao"]))
    def press(self, subset, name):
        self.select(subset)
        refused_or_done(getattr(ops, name))

    @rule(subset=subsets, strength=st.sampled_from([0.6, 1.0]))
    def change_tone(self, subset, strength):
        self.select(subset)
        bpy.context.scene.vertex_ao.strength = strength

    @rule()
    def replace_copies(self):
        self.select(0xFFFF)
        replaced = {obj.name for obj in bpy.context.selected_objects if COPY in obj}
        refused_or_done(ops.replace_vertex_ao_copies, distance=DISTANCE)
        self.artist.edits = {each for each in self.artist.edits if each[0] not in replaced}

    @rule()
    def move_sources(self):
        refused_or_done(ops.move_vertex_ao_sources)

    # The layout

    def layout_meshes(self):
        return {bpy.data.objects[name].data for name in self.artist.layout} - {None}

    def source(self, index, *, visible=False, mesh=False):
        objects = (bpy.data.objects[name] for name in sorted(self.artist.layout))
        objects = (o for o in objects if (o.visible_get() or not visible) and (o.data or not mesh))
        return pick(objects, index)

    def hovering(self, index, *, visible=False):
        obj = self.source(index, visible=visible)
        return obj if obj and obj.location.z else None

    @rule(index=picks, x=st.sampled_from(SLOTS))
    def move(self, index, x):
        if obj := self.hovering(index):
            obj.location.x = x

    @rule(index=picks, edit=st.sampled_from(sorted(SOURCE_EDITS)))
    def edit_source(self, index, edit):
        if obj := self.source(index, mesh=True):
            SOURCE_EDITS[edit](obj)

    @rule(index=picks, role=st.sampled_from(["AUTO", "CAST_ONLY", "BAKE_ONLY", "IGNORE"]))
    def give_role(self, index, role):
        hidden = self.artist.layout.values()
        excluded = bpy.context.view_layer.layer_collection.children.get("Props")
        # Cast Only shades even when hidden, which the twin of what shows would miss.
        if role == "CAST_ONLY" and (any(hidden) or (excluded and excluded.exclude)):
            return
        if obj := self.source(index):
            obj.vertex_ao_role = role

    @rule(index=picks, how=st.sampled_from(["eye", "render"]))
    def hide_or_show(self, index, how):
        obj = self.source(index)
        if not obj or "vertex_ao_hidden" in obj or obj.name not in bpy.context.view_layer.objects:
            return
        if obj.vertex_ao_role == "CAST_ONLY":
            return
        self.artist.layout[obj.name] ^= {how}
        if how == "eye":
            obj.hide_set(not obj.hide_get())
        else:
            obj.hide_render = not obj.hide_render
            self.artist.switched.add(obj.name)

    @rule(index=picks)
    def unhide_by_hand(self, index):
        obj = self.source(index)
        if obj and obj.hide_viewport and not self.artist.layout[obj.name]:
            obj.hide_viewport = obj.hide_render = False
            self.artist.tampered.add(obj.name)

    @rule(index=picks)
    def paint_over_a_bake(self, index):
        obj = self.source(index, mesh=True)
        if obj and "AO" in obj.data.color_attributes:
            obj.data.color_attributes["AO"].data[1].color = (1, 1, 1, 1)
            obj.data.update()

    @rule()
    def exclude_or_include(self):
        layer = bpy.context.view_layer.layer_collection.children.get("Props")
        # Blender forgets the eyes of what it excludes.
        if layer and not any("eye" in each for each in self.artist.layout.values()):
            layer.exclude = not layer.exclude

    @rule(name=st.sampled_from(["Board", "Lid"]), switch=st.sampled_from(["hide_render", "place"]))
    def edit_the_kit(self, name, switch):
        member = bpy.data.objects[name]
        if switch == "place":
            member.location.y = 3 - member.location.y
        else:
            member.hide_render = not member.hide_render

    @precondition(lambda self: {"Crate", "Twin"} <= self.artist.layout.keys())
    @rule()
    def rename_into_levels_of_detail(self):
        if workshop.copies():
            return  # copies keep their names, which the twin of what shows goes by
        for level, name in enumerate(["Crate", "Twin"]):
            bpy.data.objects[name].name = f"Crate_LOD{level}"
            self.artist.layout[f"Crate_LOD{level}"] = self.artist.layout.pop(name)
            if name in self.artist.switched:
                self.artist.switched.add(f"Crate_LOD{level}")

    @precondition(lambda self: self.artist.heights < MOST_HEIGHTS)
    @rule(index=picks, linked=st.booleans(), x=st.sampled_from(SLOTS))
    def duplicate_source(self, index, linked, x):
        if (obj := self.hovering(index, visible=True)) and "LOD" not in obj.name:
            made = self.duplicate(obj, linked, x)
            self.artist.layout[made.name] = self.artist.layout[obj.name] & {"render"}
            self.artist.switched.add(made.name)

    def duplicate(self, obj, linked, x):
        made = workshop.duplicate(obj, linked=linked)
        made.location = x, 0, workshop.height(self.artist.heights)
        self.artist.heights += 1
        return made

    @rule(index=picks, for_good=st.booleans())
    def delete_source(self, index, for_good):
        if obj := self.source(index, visible=not for_good):
            del self.artist.layout[obj.name]
            self.artist.loose |= {c.name for c in workshop.copies() if obj in sources_of(c)}
            if for_good or len(obj.users_scene) > 1:
                bpy.data.objects.remove(obj)
            else:
                workshop.delete(obj)

    # The copies

    def copy(self, index):
        return pick((obj for obj in shown() if COPY in obj and obj.type == "MESH"), index)

    def touch(self, obj, *, tampers=False):
        """Its sources may stop following, as may those of copies that share its mesh or join."""
        together = [each for each in workshop.copies() if each.data == obj.data]
        names = {source.name for each in together for source in sources_of(each)}
        is_joined = any("parts" in each[COPY] for each in workshop.copies())
        names = set(self.artist.layout) if is_joined else names
        self.artist.spared |= names
        self.artist.tampered |= names if tampers else set()

    @rule(index=picks, edit=st.sampled_from(sorted(COPY_EDITS)))
    def edit_copy(self, index, edit):
        obj = self.copy(index)
        if (
            obj
            and obj.data.color_attributes
            and obj.data.uv_layers
            and not COPY_EDITS[edit][1](obj)
        ):
            self.touch(obj)
            COPY_EDITS[edit][0](obj)
            self.artist.edits.add((obj.name, edit))

    @rule(index=picks, x=st.sampled_from(SLOTS))
    def move_copy(self, index, x):
        if (obj := self.copy(index)) and obj.location.z and not obj.parent:
            self.touch(obj)
            obj.location.x = x

    @rule(index=picks)
    def hide_copy(self, index):
        if obj := self.copy(index):
            self.touch(obj, tampers=True)
            obj.hide_set(True)

    @precondition(lambda self: self.artist.heights < MOST_HEIGHTS)
    @rule(index=picks, linked=st.booleans(), x=st.sampled_from(SLOTS))
    def duplicate_copy(self, index, linked, x):
        if (
            (obj := self.copy(index))
            and obj.location.z
            and not obj.parent
            and "LOD" not in obj.name
        ):
            self.artist.loose.add(self.duplicate(obj, linked, x).name)

    @rule(index=picks)
    def delete_copy(self, index):
        if obj := self.copy(index):
            self.forget(obj)
            bpy.data.objects.remove(obj)

    @rule(first=picks, second=picks)
    def join_copies(self, first, second):
        pair = self.copy(first), self.copy(second)
        if pair[0] != pair[1] and not any("LOD" in obj.name or obj.data.users > 1 for obj in pair):
            for obj in pair:
                self.forget(obj)
            scenes.join(*pair)

    def forget(self, obj):
        self.touch(obj, tampers=True)
        self.artist.edits = {each for each in self.artist.edits if each[0] != obj.name}

    @rule(with_copies=st.booleans())
    def delete_the_collection(self, with_copies):
        if not (holder := bpy.data.collections.get("Baked Copies")):
            return
        if with_copies:
            gone = {obj.name for obj in holder.objects}
            self.artist.edits = {each for each in self.artist.edits if each[0] not in gone}
            bpy.data.batch_remove([*holder.objects, holder])
            return
        # The Outliner hands the members to the parent, where every view layer shows them.
        self.artist.tampered |= self.artist.layout.keys()
        for obj in (
            o for o in holder.objects if o.name not in bpy.context.scene.collection.objects
        ):
            bpy.context.scene.collection.objects.link(obj)
        bpy.data.collections.remove(holder)

    # The file

    @precondition(lambda self: len(self.history) > 1)
    @rule()
    def undo(self):
        bpy.ops.ed.undo()
        self.history.pop()
        self.artist = self.history.pop()
        self.is_pushed = True

    @rule()
    def reopen(self):
        named, before = vertex_ao.stale(), oracles.shades()
        path = str(Path(self.folder.name, "level.blend"))
        bpy.ops.wm.save_as_mainfile(filepath=path)
        bpy.ops.wm.open_mainfile(filepath=path)
        self.history.clear()
        assert (vertex_ao.stale(), oracles.shades().keys()) == (named, before.keys())

    is_pushed = False

    @invariant()
    def all_rules_hold(self):
        Day.steps += 1
        artist = self.artist
        bpy.context.view_layer.update()
        stale = vertex_ao.stale()
        if not self.is_pushed:
            bpy.ops.ed.undo_push(message="Step")
        self.is_pushed = False
        self.history.append(copy.deepcopy(artist))
        for name, edit in artist.edits:
            assert COPY_EDITS[edit][1](bpy.data.objects[name]), f"{name} has lost its {edit}"
        oracles.assert_one_side_shows(artist)
        oracles.assert_copies_match_their_sources(stale, artist.spared)
        oracles.assert_bakes_are_fresh(stale)
        oracles.assert_export_holds_what_shows(Path(self.folder.name, "level.glb"))
        with self.sparing_the_layout():
            refused_or_done(ops.remove_vertex_ao_copies)
        oracles.assert_layout_is_original(artist)
        bpy.ops.ed.undo_push(message="Check")
        bpy.ops.ed.undo()
        assert vertex_ao.stale() == stale


def run(seed):
    settings = hypothesis.settings(
        max_examples=EXAMPLES,
        stateful_step_count=STEPS,
        deadline=None,
        database=None,
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
        phases=[hypothesis.Phase.generate],  # shrinking would replay bakes for many minutes
    )
    run_state_machine_as_test(hypothesis.seed(seed)(Day), settings=settings)


@pytest.mark.slow
def test_a_day_of_work():
    run(seed=0)


def test_copies_show_though_none_of_them_has_colours():
    day = Day()
    day.start(collections=False, in_place=False, way={})
    day.remove_copies()
    day.edit_the_kit(name="Lid", switch="hide_render")
    day.click_the_button(subset=0xFFFF, output={})
    bpy.data.objects["Board_AO"].hide_set(True)
    before = shown()
    day.update(everything=False)
    assert shown() == before and bpy.data.objects["Lid_AO"] in before
    day.teardown()


def test_an_update_gives_a_source_no_bake_back():
    day = Day()
    day.start(collections=True, in_place=True, way={})
    day.remove_copies()
    day.bake_to_copy(subset=0x00F0, output={}, way={})
    day.bake(subset=0x00F0, output={"channel": "G"})
    assert vertex_ao.stale() == ["Crate", "Twin_AO"]
    day.update(everything=False)
    day.teardown()


def test_all_users_of_a_mesh_that_is_pinned_to_an_outdated_neighbour_are_named():
    day = Day()
    day.start(collections=False, in_place=True, way={})
    day.remove_copies()
    bpy.data.objects["Crate"].location.x = 6
    day.bake(subset=0x00F0, output={})
    assert {"Tile", "Tile2", "Tile3"} <= set(vertex_ao.stale())
    day.all_rules_hold()
    day.teardown()


def test_a_source_that_has_detail_itself_takes_two_bakes():
    day = Day()
    day.start(collections=False, in_place=False, way={"detail": "BUDGET", "detail_triangles": 200})
    source = day.duplicate(bpy.data.objects["Floor_AO"], linked=False, x=4)
    for attribute in ("AO", "Second"):
        vertex_ao.bake_to_copy([source], attribute=attribute, distance=DISTANCE)
    source.location.x = 0
    day.update(everything=False)
    day.teardown()


def test_a_new_copy_is_not_pinned_to_the_outdated_values_of_its_source():
    day = Day()
    day.start(collections=False, in_place=False, way={})
    day.remove_copies()
    day.click_the_button(subset=0xFFFF, output={})
    bpy.data.objects["Crate"].hide_set(True)
    day.bake_to_copy(subset=0x00F0, output={"attribute": "Sky", "map": "SKY"}, way={})
    day.edit_the_kit(name="Board", switch="place")
    day.replace_copies()
    oracles.assert_bakes_are_fresh(vertex_ao.stale())
    day.teardown()


@pytest.mark.parametrize("edit", ["kit", "move"])
def test_a_bake_that_an_outdated_copy_has_shaded_is_out_of_date(edit):
    day = Day()
    day.start(collections=False, in_place=False, way={})
    if edit == "kit":
        day.edit_the_kit(name="Board", switch="hide_render")
    else:
        bpy.data.objects["Instance"].location.x = 12
    baked = [bpy.data.objects[name] for name in ("Lid_AO", "Tile3_AO")]
    vertex_ao.bake(baked, distance=DISTANCE, channel="G")
    assert "Tile3_AO" in vertex_ao.stale()
    day.update(everything=False)
    day.all_rules_hold()
    day.teardown()


def test_a_source_and_its_copy_are_updated_in_one_bake():
    day = Day()
    day.start(collections=True, in_place=False, way={})
    day.delete_copy(index=53)
    day.edit_the_kit(name="Board", switch="place")
    day.delete_the_collection(with_copies=False)
    day.bake(subset=0xFFFF, output={"channel": "G"})
    day.update(everything=False)
    day.all_rules_hold()
    day.teardown()


def test_a_grey_bake_ignores_the_raw_values_that_a_join_has_brought():
    floor, other = scenes.plane("Floor", cuts=3), scenes.plane("Other", location=(0, 0, 5))
    tile = scenes.plane("Tile", cuts=3, location=(2, 0, 0))
    vertex_ao.bake([floor, tile], distance=DISTANCE)
    vertex_ao.bake([other], distance=DISTANCE, channel="G")
    scenes.join(floor, other)
    vertex_ao.bake([tile], distance=DISTANCE)
    assert scenes.ao(tile).min() > 0.99


def test_what_touches_the_last_user_of_a_shared_mesh_is_named():
    day = Day()
    day.start(collections=False, in_place=True, way={})
    day.remove_copies()
    day.artist.layout.clear()
    bpy.data.batch_remove([bpy.data.objects[name] for name in ("Tile", "Shelf", "Crate")])
    day.update(everything=False)
    bpy.data.objects.remove(bpy.data.objects["Tile2"])
    assert {"Tile3", "Floor"} <= set(vertex_ao.stale())
    day.teardown()


def test_an_object_whose_shape_keys_came_through_a_linked_duplicate_is_exported(tmp_path):
    tile = scenes.plane("Tile", cuts=3)
    twin = scenes.link("Twin", tile.data, (4, 0, 0))
    SOURCE_EDITS["modifier"](twin)
    SOURCE_EDITS["shape key"](tile)
    vertex_ao.bake([tile, twin], distance=DISTANCE)
    oracles.assert_export_holds_what_shows(tmp_path / "tiles.glb")


def test_what_touches_a_user_that_leaves_the_bake_is_named():
    tile, floor = scenes.plane("Tile", cuts=3), scenes.plane("Floor", cuts=3, location=(10, 0, 0))
    twin = scenes.link("Twin", tile.data, (8, 0, 0))
    vertex_ao.bake([tile, twin, floor], distance=DISTANCE)
    twin.vertex_ao_role = "CAST_ONLY"
    assert vertex_ao.stale() == ["Floor", "Tile"]
    ops.rebake_vertex_ao()
    assert vertex_ao.stale() == []


@pytest.mark.skipif(not MINUTES, reason="set VERTEX_AO_MINUTES for a long run")
def test_many_days_of_work(record_property):
    deadline = time.monotonic() + 60 * MINUTES
    while time.monotonic() < deadline:
        record_property("seed", seed := random.randrange(2**32))
        run(seed)
    print(Day.steps, "steps")
