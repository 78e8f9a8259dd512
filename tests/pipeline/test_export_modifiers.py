"""Objects beside the baked meshes: curves with modifiers, and Boolean cutters."""

import bpy
import pytest
from models import run
from painted import cube, export
from readers import Gltf, assert_close


@pytest.mark.skipif(bpy.app.version < (4, 3), reason="this exporter cannot keep both")
@pytest.mark.parametrize("instanced", [False, True])
def test_a_curve_keeps_its_modifiers_beside_shape_keys(tmp_path, instanced):
    keyed = cube()
    keyed.shape_key_add()
    keyed.shape_key_add().data[0].co.z += 1
    bpy.ops.curve.primitive_bezier_circle_add()
    curve = chosen = bpy.context.object
    curve.name, curve.data.extrude = "Rail", 0.1
    curve.modifiers.new("Row", "ARRAY").count = 3
    if instanced:
        bpy.data.collections.new("Kit").objects.link(curve)
        bpy.ops.object.collection_instance_add(collection="Kit")
        chosen = bpy.context.object
    file = Gltf(export(tmp_path / "a.glb", keyed, chosen))
    assert file.primitives("Rail")[0].positions[:, 0].max() == pytest.approx(5, abs=0.01)
    assert len(file.primitives("Cube")[0].source.targets) == 1


def test_a_cutter_does_not_fill_its_own_hole(tmp_path):
    cutter, block = cube("Cutter", channel=None), cube("Block", channel=None)
    cutter.location, cutter.display_type, cutter.parent = (1, 1, 1), "WIRE", block
    block.modifiers.new("Cut", "BOOLEAN").object = cutter
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"), copy=True)
    assert run(tmp_path / "a.blend", "-o", tmp_path / "a.glb", "--distance", "0.01") == 0
    file = Gltf(tmp_path / "a.glb")
    assert file.names == {"Block"}
    assert_close(file.primitives("Block")[0].colors[0], 1)
