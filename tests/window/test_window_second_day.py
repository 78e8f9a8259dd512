"""Two rounds of work on a level in the real window: edits, Update, reopening and the export."""

import json
import struct

import pytest

BARREL = "next(o for o in bpy.data.objects if 'barrel' in o.name and '_AO' {} o.name)"
SOURCE, COPY = BARREL.format("not in"), BARREL.format("in")
SHOWN = "module('hosts.blender.layout.pairing').Layout().shows_copies"
STALE = "module('hosts.blender.update').stale()"
SELECT = "bpy.ops.object.select_all(action='DESELECT'); o = {}; o.select_set(True)"


def move_along_x(window, obj, metres):
    window(f"{SELECT.format(obj)}; C.view_layer.objects.active = o")
    window("bpy.ops.ed.undo_push()")
    window(f"bpy.ops.transform.translate('EXEC_DEFAULT', True, value=({metres}, 0, 0))")


def update(window):
    window.until(lambda: window("module('ui.summaries').overview(C).stale") == window(STALE) != [])
    window("session().report = None")
    window.click("object.rebake_vertex_ao", across=0.3)
    window.until("session().report is not None")
    assert window(STALE) == []


def reopen(window, path):
    window(f"bpy.ops.wm.save_as_mainfile(filepath={str(path)!r})")
    uid = window("C.scene.session_uid")
    window(f"later(bpy.ops.wm.open_mainfile, filepath={str(path)!r}, load_ui=False)")
    window.until(f"C.scene.session_uid != {uid}")


def exported_names(window, path):
    window("bpy.ops.object.select_all(action='SELECT')")
    window(f"bpy.ops.export_scene.vertex_ao(filepath={str(path)!r})")
    data = path.read_bytes()
    tree = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])
    return sorted(node["name"] for node in tree["nodes"] if "mesh" in node)


def test_two_rounds_on_the_dungeon(window, shared_folder, tmp_path):
    if window("bpy.app.version[0]") < 5:
        pytest.skip("the level was saved by Blender 5")
    level = tmp_path / "level.blend"
    level.write_bytes((shared_folder / "levels/dungeon.blend").read_bytes())
    window(f"later(bpy.ops.wm.open_mainfile, filepath={str(level)!r}, load_ui=False)")
    window.until("len(bpy.data.objects) > 50")
    layout = window("sorted(o.name for o in C.scene.objects)")
    window("C.scene.vertex_ao.quality = 'DRAFT'; bpy.ops.object.select_all(action='SELECT')")
    window.bake()
    window("bpy.ops.object.bake_vertex_ao_to_copy('EXEC_DEFAULT', True)")
    for _ in range(2):
        window.click("object.toggle_vertex_ao_copies")
        move_along_x(window, SOURCE, 0.5)
        update(window)
        assert not window(SHOWN)
        assert window("[o.name for o in C.selected_objects]") == [window(f"{SOURCE}.name")]
        window.undo()
        assert window(STALE)
        update(window)
        window.click("object.toggle_vertex_ao_copies")

        move_along_x(window, COPY, -0.3)
        window.until("module('ui.summaries').overview(C).moved")
        window.click("object.move_vertex_ao_sources")
        update(window)
        assert window(f"{SOURCE}.location == {COPY}.location")
        assert window("len(module('hosts.blender.layout.pairing').Layout().edited)") == 0

        reopen(window, level)
        assert (window(SHOWN), window(STALE)) == (True, [])
        shown = "sorted(o.name for o in C.scene.objects if o.type == 'MESH' and o.visible_get())"
        assert exported_names(window, tmp_path / "level.glb") == window(shown)
        assert all("_AO" in name for name in window(shown))
    window.click("object.remove_vertex_ao_copies", across=0.83)
    assert window("sorted(o.name for o in C.scene.objects if o.visible_get())") == layout
