"""Which remarks the closed report shows, and what their buttons do."""

import re
from pathlib import Path

import bpy
import pytest
import scenes

import vertex_ao
from vertex_ao.ui.headlines import HEADLINES
from vertex_ao.ui.operators.report import report_lines
from vertex_ao.ui.panels.report import summary
from vertex_ao.ui.session import session


def bake(**settings):
    bpy.ops.object.bake_vertex_ao(**settings)
    return [remark.code for remark in session.headlined]


def line_of(code):
    return [remark.code for remark in report_lines()].index(code)


def test_every_headline_is_for_a_remark_that_exists():
    source = "".join(p.read_text("utf-8") for p in Path(vertex_ao.__file__).parent.rglob("*.py"))
    assert HEADLINES.keys() <= set(re.findall(r'Remark\(\s*"(\w+)"', source))


def test_three_remarks_show_and_the_next_bake_shows_only_new_ones(floor):
    floor.modifiers.new("Array", "ARRAY")
    painted = scenes.cube("Painted", location=(0, 9, 0))
    scenes.paint(painted, "AO")
    taken = scenes.cube("Taken", location=(0, 19, 0))
    taken.vertex_groups.new(name="AO")
    bpy.ops.object.text_add(location=(0, 29, 0))
    scenes.select(
        floor, painted, taken, bpy.context.object, scenes.cube("UCX_Hull", location=(0, 39, 0))
    )
    assert bake() == ["name_taken", "no_mesh", "paint_kept"]
    assert summary(session.report) == "AO: 2 objects, 3 skipped"
    assert bake() == ["modifier_copies", "coarse"]
    assert bake() == []
    assert line_of("modifier_copies")
    painted.modifiers.new("Array", "ARRAY")
    assert bake() == ["modifier_copies"]


def test_a_remark_goes_once_its_button_has_acted(floor):
    painted = scenes.paint(floor, "AO")
    assert bake() == ["paint_kept"]
    bpy.ops.object.apply_vertex_ao_fix(line=line_of("paint_kept"))
    assert scenes.colors(floor) == pytest.approx(painted)
    assert not session.report.notes


def test_a_scene_without_light_is_offered_a_sun(floor):
    assert bake(map="LIGHT") == ["no_light"]
    assert re.fullmatch(r"Baked Light on 1 object in \S+ s: Floor", session.report.lines()[0])
    bpy.ops.object.apply_vertex_ao_fix(line=line_of("no_light"))
    assert bpy.context.object.data.type == "SUN"


def test_a_remark_on_a_hidden_source_selects_its_copy(registered):
    ground = scenes.plane("Ground", size=8, cuts=1)
    scenes.cube(size=1, location=(0, 0, 0.5))
    scenes.select(ground)
    bpy.ops.object.bake_vertex_ao_to_copy(distance=1.5)
    scenes.select()
    assert bpy.ops.object.select_vertex_ao_reported(line=line_of("coarse")) == {"FINISHED"}
    assert [obj.name for obj in bpy.context.selected_objects] == ["Ground_AO"]


def test_an_update_of_several_maps_names_none(floor):
    for name in ("THICKNESS", "AO"):
        bake(map=name)
    bpy.ops.object.rebake_vertex_ao(only_stale=False)
    assert summary(session.report).startswith("Updated: 1 object in")
