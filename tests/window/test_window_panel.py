"""The sidebar, as an artist meets it."""

import numpy as np
import pytest
from real_window import SPOT, displayed


def test_the_panel_starts_with_a_few_fields_and_its_buttons(window):
    assert window.texts() == [
        *("Map", "AO", "Light", "Attribute", "Channel", "Quality"),
        *("Distance", "Bake Vertex AO", "Add Detail", "Export...", "Update", "Live"),
        "Preview",
    ]


def test_another_map_is_named_and_shows_only_what_applies(window):
    window("C.scene.vertex_ao.map = 'LIGHT'")
    window.bake()
    texts = window.texts()
    assert {"Bake Light", "Pass", "Bounces"} <= set(texts)
    assert any(text.startswith("Light: 1 object in") for text in texts)
    window.click("whole_report", across=0.3)
    texts = window.texts()
    assert not [text for text in texts if text.startswith(("Distance", "Channel")) or text == "Lit"]
    window("C.scene.vertex_ao.map = 'THICKNESS'")
    window.bake()
    assert not [text for text in window.texts() if "AO" in text or text == "Unlit"]


def test_the_five_sub_panels_hold_every_other_setting(window):
    panels = ["tone", "scene", "detail", "output", "sampling"]
    names = window("[name for name in dir(bpy.types) if name.startswith('VERTEX_AO_PT_')]")
    assert {name.rpartition("_")[2] for name in names} == {"main", "presets", *panels}
    window.bake()
    window("C.window_manager.vertex_ao.rays = True")
    for place in reversed(range(5)):
        window.toggle_sub_panel(place)
    found = set()
    for change in (
        "p.rays = p.threads = p.offset = 1; p.detail = 'BUDGET'",
        "p.tile[0] = True; p.tile_size[0] = 1",
        "p.method, p.pattern, p.occluders = 'VERTEX', 'GRID', 'COLLECTION'",
        "p.pattern = 'CUBE'",
        "p.method, p.views = 'VIEWPOINT', 16",
        "p.map = 'LIGHT'",
        "p.pack, p.pack_distance = True, (1, 1, 1, 1)",
    ):
        window(f"p = C.scene.vertex_ao; {change}")
        found.update(setting for name in ("main", *panels) for setting, _ in window.drawn(name))
    window("floor_under_ceiling()")
    for place in range(5):
        window.toggle_sub_panel(place)
    assert set(window("list(module('model.settings').DECLARATIONS)")) - found == set()


def test_every_headline_fits_its_line(window):
    # One call sets the size and measures, since any redraw between would change the size.
    window("""
import blf
blf.size(0, C.preferences.ui_styles[0].widget.points)
widths = []
for headline in module('ui.headlines').HEADLINES.values():
    widths.append((blf.dimensions(0, headline.fact)[0], blf.dimensions(0, headline.advice)[0]))""")
    fact, advice = np.max(window("widths"), axis=0)
    room = window("region('UI').width") - 72
    assert fact <= room - 22  # beside an icon
    assert advice <= 0.75 * room  # beside the button that selects


def test_the_report_is_one_line_and_short_remarks_until_it_is_clicked(window):
    def report():
        texts = window.texts()
        return texts[texts.index("Added") + 1 :]

    window("array = C.object.modifiers.new('Array', 'ARRAY')")
    window("add_grid('UCX_Floor', 1, 1, -5).select_set(True)")
    window.bake()
    summary = "AO: 1 object, 1 skipped"
    assert report() == [summary, "Modifier copies share a bake", "Bake to Copy", "1"]
    window.bake()
    assert report() == [summary]
    window.click("whole_report", across=0.3)
    assert {"Distance: 20 m", "Skipped UCX_Floor", "Bake to Copy"} <= set(report())


def test_the_lamps_field_follows_a_collection_that_no_scene_holds(window):
    window("bpy.data.collections.new('Night'); C.scene.vertex_ao.light_collection = 'Night'")
    window.until_still()
    window("bpy.data.collections['Night'].name = 'Dusk'")
    window.until("C.scene.vertex_ao.light_collection == 'Dusk'")


def test_a_typed_strength_shows_at_once_and_undoes(window):
    window.bake()
    window.toggle_sub_panel(0)
    for typed, expected in (("0.5", 0.625), ("0.2", 0.85)):
        window.click("strength")
        window.type(typed)
        window.press("RET")
        assert window.pixel(SPOT) == displayed(expected)
    window.undo()
    assert window.pixel(SPOT) == displayed(0.625)
    window("C.scene.vertex_ao.strength = 1")
    assert window.pixel(SPOT) == displayed(0.25)
    window.toggle_sub_panel(0)


def test_the_automatic_distance_follows_the_scene_and_one_click_pins_it(window):
    shown = "module('ui.operators.distance').automatic(C)[1]"
    window("C.scene.vertex_ao.distance = 0")
    window.until(f"abs({shown} - 0.1 * 8**0.5) < 1e-6")
    window("C.object.scale = (2, 2, 2)")
    window.until(f"abs({shown} - 0.2 * 8**0.5) < 1e-6")
    window.click("object.pin_vertex_ao_distance")
    assert window("C.scene.vertex_ao.distance") == pytest.approx(0.2 * 8**0.5)
    window.click("object.pin_vertex_ao_distance", across=0.82)
    assert window("C.scene.vertex_ao.distance") == 0


def test_automatic_numbers_are_a_word_until_they_are_clicked(window):
    window.toggle_sub_panel(4)
    numbers = {("rays", ""), ("offset", ""), ("threads", "")}
    assert not numbers & set(window.drawn("sampling"))
    window.click("scene.vertex_ao_automatic")
    assert window("C.scene.vertex_ao.rays") == 64
    assert numbers & set(window.drawn("sampling")) == {("rays", "")}
    window.toggle_sub_panel(4)


def test_a_preset_from_the_menu_sets_the_panel(window):
    left, bottom, width, height = window("box('UI')")
    x, y = left + width - 67, bottom + height - 15
    for position in ((x, y), (x - 40, y - 40)):  # the icon in the header, and the first entry
        window.point_at(*position)
        window.press("LEFTMOUSE")
    window.press("ESC")
    assert window("C.scene.vertex_ao.channel") == "A"


def test_an_update_that_needs_a_restart_shows_no_controls(window):
    window("""
loader = module('core.loader'); native = loader.core(); version = native.VERSION
native.VERSION = '0'; loader.core.cache_clear(); area().tag_redraw()""")
    try:
        assert not list(window.buttons())
    finally:
        window("native.VERSION = version; area().tag_redraw()")
