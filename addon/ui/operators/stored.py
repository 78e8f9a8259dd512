"""The buttons of the stored bakes."""

from __future__ import annotations

from typing import Any

import bpy

from ...core import loader
from ...hosts.blender.bake import Recipient
from ...hosts.blender.data.journal import all_or_nothing
from ...hosts.blender.layout.pairing import Layout
from ...hosts.blender.stored.bakes import StoredBake, all_bakes
from ...hosts.blender.stored.freezing import set_frozen
from ...hosts.blender.update import Update, has_stored_bakes, stale, start_update
from ...model.errors import BakeError
from ...model.maps import label_of, letters_of
from ...model.settings import DECLARATIONS
from .. import live, tone
from ..deferred import Deferred
from ..session import session
from .baking import Baking
from .report import Selecting

_BAKE = {
    "bake": bpy.props.StringProperty(
        name="Bake", description="Which stored bake", options={"SKIP_SAVE", "HIDDEN"}
    )
}


def _named(operator: Any) -> StoredBake | None:
    return next((each for each in all_bakes(Layout()) if each.name == operator.bake), None)


class OBJECT_OT_rebake_vertex_ao(Baking):
    bl_idname = "object.rebake_vertex_ao"
    bl_label = "Update Vertex AO"
    bl_description = (
        "Bake again what is out of date, each with its own settings, whatever is selected"
    )
    __annotations__ = {
        "only_stale": bpy.props.BoolProperty(
            name="Only Out of Date",
            description="Leave the objects alone that are up to date",
            default=True,
            options={"SKIP_SAVE"},
        )
    }
    shows_result = False

    @classmethod
    def poll(cls, _context: bpy.types.Context) -> bool:
        if reason := loader.problem() or (session.running and "A bake is running"):
            cls.poll_message_set(reason)
        return not reason

    def _start(self, _context: bpy.types.Context, _recipient: Recipient) -> Update:
        if not has_stored_bakes():
            raise BakeError("There is no stored bake to update. Bake first")
        return start_update(only_stale=self.only_stale)


class OBJECT_OT_freeze_vertex_ao(bpy.types.Operator):
    bl_idname = "object.freeze_vertex_ao"
    bl_label = "Freeze"
    bl_description = "A frozen bake keeps its values: Update and Live leave it alone"
    bl_options = {"UNDO"}
    __annotations__ = _BAKE | {
        "attribute": bpy.props.StringProperty(
            name="Attribute",
            description="Take all the scene's bakes in this attribute. Empty: in any",
            options={"SKIP_SAVE"},
        ),
        "frozen": bpy.props.BoolProperty(
            name="Frozen", description="Off to unfreeze", default=True, options={"SKIP_SAVE"}
        ),
    }

    @classmethod
    def poll(cls, _context: bpy.types.Context) -> bool:
        cls.poll_message_set("A bake is running")
        return not session.running

    def execute(self, _context: bpy.types.Context) -> set[str]:
        bakes = {
            bake.name
            for bake in all_bakes(Layout())
            if self.bake in {"", bake.name} and self.attribute in {"", bake.settings.attribute}
        }
        if not bakes:
            where = f' in "{self.attribute}"' if self.attribute else ""
            self.report({"ERROR"}, f"There is no stored bake{where}")
            return {"CANCELLED"}
        with all_or_nothing() as journal:
            set_frozen(bakes, self.frozen, journal)
        Deferred.scene_changed()
        live.scene_changed()
        return {"FINISHED"}


class OBJECT_OT_select_vertex_ao_stored(Selecting):
    bl_idname = "object.select_vertex_ao_stored"
    bl_description = "Select these objects"
    __annotations__ = dict(_BAKE)  # empty for those that are out of date

    def _names(self) -> list[str]:
        bake = _named(self)
        return [each.obj.name for each in bake.members] if bake else [] if self.bake else stale()


class SCENE_OT_load_vertex_ao_settings(bpy.types.Operator):
    bl_idname = "scene.load_vertex_ao_settings"
    bl_label = "Load Settings"
    bl_description = "Show this bake: the panel takes its settings, and the sliders change it"
    bl_options = {"UNDO", "INTERNAL"}
    __annotations__ = dict(_BAKE)

    def execute(self, context: bpy.types.Context) -> set[str]:
        if (bake := _named(self)) is None:
            self.report({"WARNING"}, "This bake is gone")
            return {"CANCELLED"}
        panel, settings = context.scene.vertex_ao, bake.settings
        session.loaded_attribute = ""
        with session.loading():
            for name in DECLARATIONS:
                setattr(panel, name, getattr(settings, name))
            # Another map would replace this bake, unless it goes into another channel.
            if letters_of(settings) == "RGB":
                is_usual = settings.attribute == label_of(settings)
                panel.attribute = session.loaded_attribute = "" if is_usual else settings.attribute
        tone.choose(bake.name)
        return {"FINISHED"}


class SCENE_OT_show_all_vertex_ao_bakes(bpy.types.Operator):
    bl_idname = "scene.show_all_vertex_ao_bakes"
    bl_label = "All Bakes"
    bl_description = "Let the sliders change every stored bake of this map, attribute and channel"
    bl_options = {"INTERNAL"}

    def execute(self, _context: bpy.types.Context) -> set[str]:
        tone.choose("")
        return {"FINISHED"}
