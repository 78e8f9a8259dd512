"""A Boolean's cutter lends its faces and their colours, and is otherwise no part of the model."""

import bpy
import pytest
import scenes
from checks import named, near

from vertex_ao import BakeError, bake, bake_to_copy


def cut_block(operand_type="OBJECT"):
    tools = scenes.collection("Tools")
    block, cutter = scenes.cube("Block"), scenes.cube("Cutter", 8, collection=tools)
    cutter.location, cutter.display_type = (4.5, 4.5, 4.5), "WIRE"
    boolean = block.modifiers.new("Cut", "BOOLEAN")
    boolean.operand_type, boolean.object, boolean.collection = operand_type, cutter, tools
    return block, cutter


@pytest.mark.parametrize("operand_type", ["OBJECT", "COLLECTION"])
@pytest.mark.parametrize("data_type", ["FLOAT_COLOR", "BYTE_COLOR"])
def test_a_cut_is_not_black(operand_type, data_type):
    block, _ = cut_block(operand_type)
    report = bake([block], distance=0.01, data_type=data_type)
    shown = block.evaluated_get(bpy.context.evaluated_depsgraph_get())
    assert len(shown.data.polygons) == 9
    assert scenes.colors(shown) == near(1)
    assert named(report.notes, "Boolean cutter") == {"Cutter"}
    assert named(report.notes, "get no bake") == {"Block"}


def test_on_points_the_rim_of_a_cut_needs_a_copy():
    """The Exact solver leaves its new vertices at 0, whatever either mesh holds."""
    block, _ = cut_block()
    with pytest.raises(BakeError, match=r"black\. Use Bake to Copy"):
        bake([block], distance=0.01, domain="POINT")
    (copy,) = bake_to_copy([block], distance=0.01, occluders="SELF", domain="POINT").baked
    assert scenes.ao(bpy.data.objects[copy]).min() > 0.9


def test_a_painted_cutter_keeps_its_colours():
    block, cutter = cut_block()
    painted = scenes.paint(cutter, "AO")
    bake([block])
    assert (scenes.colors(cutter) == painted).all()


def test_a_cutter_is_not_baked_as_a_child():
    block, cutter = cut_block()
    cutter.parent = block
    report = bake([block])
    assert report.baked == ("Block",)
    assert report.distance == near(12**0.5 / 10, 1e-5)
    assert bake([block, cutter]).baked == ("Block", "Cutter")
    cutter.display_type = "SOLID"
    assert bake([block]).baked == ("Block", "Cutter")
