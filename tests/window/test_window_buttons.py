"""The main buttons never move. This redraws so often that it needs a window to itself."""


def test_the_buttons_stay_in_place_through_a_session(window):
    """Each keeps its highest and its lowest row of pixels."""
    spots = {}
    for button, across in (
        ("object.bake_vertex_ao", 0.6),
        ("object.add_vertex_ao_detail", 0.3),
        ("export_scene.vertex_ao", 0.6),
        ("object.rebake_vertex_ao", 0.3),
        ("live", 0.6),
    ):
        x, y = window.find(button, across)
        for step in (-1, 1):
            edge = y
            while window.point_at(x, edge + step) or window("hovered()") == button:
                edge += step
            spots[x, edge - step] = button

    def check(but=None):
        for position, button in spots.items():
            window.point_at(*position)
            assert button == but or window("hovered()") == button

    for change in (
        *(f"p.map = {name!r}" for name in ("LIGHT", "BASE_COLOR", "SKY", "BENT_NORMAL", "AO")),
        *("p.pack = True", "p.pack = False", "p.destination = 'WEIGHTS'"),
        *("p.destination = 'COLOR'", "C.object.select_set(False)", "C.object.select_set(True)"),
        "C.object.modifiers.new('Array', 'ARRAY'); bpy.ops.object.bake_vertex_ao()",
        "C.window_manager.vertex_ao.whole_report = C.window_manager.vertex_ao.preview = True",
        "bpy.ops.object.add_vertex_ao_detail()",
        "bpy.data.objects['Ceiling'].location.z = 14",
        "C.window_manager.vertex_ao.live = True",
    ):
        window(f"p = C.scene.vertex_ao; {change}; area().tag_redraw()")
        window.until_still()
        check()
    window("floor_under_ceiling(); make_slow()")
    window.click("object.bake_vertex_ao")
    window.until("session().running is not None")
    check(but="object.bake_vertex_ao")
    window.press("ESC")
