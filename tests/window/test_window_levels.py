"""A level from the real window: one click, the toggle, undo, and the export."""

import pytest
from real_window import show_dungeon

BESIDE_THE_WALL, MID_FLOOR = (-1, 5.2, 0.05), (-1.7, 1.3, 0.05)
COPIES = "len(module('scene.select.copies').copies_in(C.scene))"
SHOWN = "module('scene.select.copies').are_shown(C.scene)"


def has_contact_shadows(window):
    return window.pixel(MID_FLOOR)[0] - window.pixel(BESIDE_THE_WALL)[0] > 20


@pytest.mark.parametrize("way", ["linked", "instanced", "scattered"])
def test_a_room_gets_its_shadows(window, shared_folder, tmp_path, way):
    show_dungeon(window, shared_folder, tmp_path, way)
    window.bake()
    if way == "linked":
        assert not window(COPIES)
        assert not has_contact_shadows(window)
        window.click("object.apply_vertex_ao_fix")
        window.until(SHOWN)
    assert has_contact_shadows(window)
    window(f"bpy.ops.export_scene.vertex_ao(filepath={str(tmp_path / 'room.glb')!r})")
    assert (tmp_path / "room.glb").exists()

    count = window(COPIES)
    window.click("object.toggle_vertex_ao_copies")
    assert not window(SHOWN)
    window.bake()
    assert (window(COPIES), window(SHOWN)) == (count, True)
    window.click("object.remove_vertex_ao_copies", across=0.83)
    assert not window(COPIES)
    window.undo()
    window.until(lambda: has_contact_shadows(window))
    window.click("object.remove_vertex_ao_copies", across=0.83)
