"""The operators that write colours."""

from __future__ import annotations

import dataclasses
import time
from typing import Any

import bpy

from ...baking.brightness import too_bright
from ...core import loader
from ...hosts.blender.bake import Bake, Recipient
from ...hosts.blender.batch import Batch
from ...hosts.blender.data.paint import restore
from ...hosts.blender.layout.pairing import Layout
from ...hosts.blender.read.materials.attempts import Attempts
from ...hosts.blender.select import plan
from ...hosts.blender.write.exposure import lit_surfaces, stored_light
from ...hosts.blender.write.reset import reset
from ...model.errors import BakeError
from ...model.maps import MAPS, is_light, kind_of, label_of
from ...model.remarks import counted
from ...model.report import Report
from ...model.settings import DECLARATIONS, OUTPUT
from .. import changes, headlines, tone
from ..declared import operator_properties, operator_settings
from ..panels import progress
from ..session import RunningBake, session
from ..windows import chosen_objects, scene_is_in_use, select_only

_TICK = 0.05  # seconds between looks at a running bake
REFUSALS = (BakeError, ValueError, MemoryError)


def why_not_ready(context: bpy.types.Context) -> str | None:
    if problem := loader.problem():
        return problem
    if session.running:
        return "A bake is running"
    objects = chosen_objects(context)
    if any(map(_may_show_faces, objects)):
        return None
    if any(map(_may_show_faces, plan.chosen(objects, context.scene.vertex_ao))):
        return None
    return "Select a mesh object"


def bake_label(panel: Any) -> str:
    return "Bake Vertex AO" if kind_of(panel) == "AO" else f"Bake {label_of(panel)}"


def _may_show_faces(obj: bpy.types.Object) -> bool:
    return obj.type == "MESH" or plan.may_instance(obj)


def _with_brightness(report: Report) -> Report:
    """The artist hears of light that no file can hold before the export, and not only after it."""
    if not is_light(report.settings) or bpy.context.mode != "OBJECT":
        return report
    aside = Layout().set_aside()  # all the rest counts, as it does for Fit Exposure
    lit = stored_light((o for o in bpy.context.scene.objects if o not in aside), report.settings)
    return dataclasses.replace(report, notes=(*report.notes, *too_bright(lit_surfaces(lit))))


class MeshOperator(bpy.types.Operator):
    """Its `_run` acts on the chosen meshes in one undo step. It says why when it cannot."""

    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        if reason := why_not_ready(context):
            cls.poll_message_set(reason)
        return reason is None

    def execute(self, context: bpy.types.Context) -> set[str]:
        try:
            self._run(context)
        except REFUSALS as error:
            return self.refuse(error)
        return {"FINISHED"}

    def refuse(self, error: Exception) -> set[str]:
        self.report({"ERROR"}, str(error) or "Not enough memory")
        return {"CANCELLED"}


class Baking(MeshOperator):
    """A script waits for the bake. From the interface, Blender goes on while C threads trace."""

    from_script = from_button = Recipient.IN_PLACE
    shows_result = True  # the panel then shows this bake, and its copies are selected

    def _run(self, context: bpy.types.Context) -> None:
        self._finish(self._start(context, self.from_script), from_interface=False)

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        self._attempts: Attempts[Batch] = Attempts()
        try:
            bake = self._try_to_start(context)
        except REFUSALS as error:
            return self.refuse(error)
        timer = context.window_manager.event_timer_add(_TICK, window=context.window)
        self._running = session.running = RunningBake(bake, timer)
        self._status = ""
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        escape = (event.type, event.value) == ("ESC", "PRESS")
        if escape or session.running is not self._running:
            self.cancel(context)
            self.report({"INFO"}, "Bake canceled")
            return {"CANCELLED"} if escape else {"CANCELLED", "PASS_THROUGH"}
        if self._running.bake is None:
            # Events stop here, since the selection must stay as it is until the scene is read.
            return self._read_on(context) if event.type == "TIMER" else {"RUNNING_MODAL"}
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        if (status := progress.status(self._running)) != self._status:
            self._status = status
            progress.redraw_progress(context)
        # A move, a stroke or an export holds pointers into the meshes that a write would free.
        if not self._running.bake.done or scene_is_in_use(context):
            return {"PASS_THROUGH"}
        try:
            self._finish(self._running.bake, from_interface=True)
        except REFUSALS as error:
            return self.refuse(error)
        finally:
            self.cancel(context)
        if not session.preview_offered:
            context.window_manager.vertex_ao.preview = session.preview_offered = True
        return {"FINISHED"}

    def cancel(self, context: bpy.types.Context) -> None:
        if session.running is self._running:
            session.cancel()
        progress.redraw_progress(context)

    def _try_to_start(self, context: bpy.types.Context) -> Batch | None:
        return self._attempts.attempt(lambda: self._start(context, self.from_button))

    def _read_on(self, context: bpy.types.Context) -> set[str]:
        progress.redraw_progress(context)
        try:
            self._running.bake = self._try_to_start(context)
        except REFUSALS as error:
            self.cancel(context)
            return self.refuse(error)
        self._running.started = time.monotonic()
        return {"RUNNING_MODAL"}

    def _start(self, context: bpy.types.Context, recipient: Recipient) -> Batch:
        return Bake(chosen_objects(context), operator_settings(self, context.scene), recipient)

    def _finish(self, bake: Batch, *, from_interface: bool) -> None:
        report = bake.finish(check=from_interface)
        session.errors, session.untoned = bake.errors, ()
        is_new = from_interface and self.shows_result
        headlines.present(_with_brightness(report) if is_new else report)
        changes.cache.clear()  # Blender reports no change to the side that is hidden
        if self.shows_result:
            tone.choose_baked(bpy.context.scene, report)
        if self.shows_result and report.copies and bpy.context.mode == "OBJECT":
            select_only(bpy.context, [*report.baked, *report.copies])
        summary, *remarks = report.lines()
        for line in remarks[len(report.skipped) :]:
            self.report({"INFO"}, line)
        self.report({"INFO"}, summary)
        # The status bar shows the last message, and a skip must not go unseen.
        for line in remarks[: len(report.skipped)]:
            self.report({"WARNING"}, line)


class OBJECT_OT_bake_vertex_ao(Baking):
    bl_idname = "object.bake_vertex_ao"
    bl_label = "Bake Vertex AO"
    bl_description = (
        "Bake ambient occlusion, or another map, into a color attribute of the selected objects"
    )
    __annotations__ = operator_properties(DECLARATIONS)
    from_button = Recipient.AUTO

    @classmethod
    def description(cls, context: bpy.types.Context, _properties: Any) -> str:
        panel = context.scene.vertex_ao
        what = "A map in each channel" if panel.pack else MAPS[panel.map].description
        return f"Bake into the vertices of the selected objects:\n{what}"

    def _start(self, context: bpy.types.Context, recipient: Recipient) -> Batch:
        settings = operator_settings(self, context.scene)
        if recipient is Recipient.IN_PLACE and self.detail == "NONE":
            settings = dataclasses.replace(settings, detail="NONE")  # the panel's is for copies
        return Bake(chosen_objects(context), settings, recipient)


class OBJECT_OT_bake_vertex_ao_to_copy(Baking):
    bl_idname = "object.bake_vertex_ao_to_copy"
    bl_label = "Bake Vertex AO to Copy"
    bl_description = (
        "Give every duplicate, instance and scattered object its own bake, on baked copies. "
        "The layout stays as it is, and one toggle brings it back"
    )
    __annotations__ = operator_properties(DECLARATIONS)
    from_script = from_button = Recipient.COPIES


class OBJECT_OT_add_vertex_ao_detail(Baking):
    bl_idname = "object.add_vertex_ao_detail"
    bl_label = "Add Detail"
    bl_description = (
        "Bake to copies that have more triangles where the bake needs them. "
        "Your own meshes stay as they are"
    )
    __annotations__ = operator_properties(DECLARATIONS)
    from_script = from_button = Recipient.COPIES

    def _start(self, context: bpy.types.Context, recipient: Recipient) -> Batch:
        settings = operator_settings(self, context.scene)
        if not settings.adds_detail:
            settings = dataclasses.replace(settings, detail="AUTO")
        return Bake(chosen_objects(context), settings, recipient)

    def _finish(self, bake: Batch, *, from_interface: bool) -> None:
        super()._finish(bake, from_interface=from_interface)
        if (panel := bpy.context.scene.vertex_ao).detail == "NONE":
            panel.detail = "AUTO"  # so that the next bake of the copies keeps it


class OBJECT_OT_replace_vertex_ao_copies(Baking):
    bl_idname = "object.replace_vertex_ao_copies"
    bl_label = "Replace with Fresh Copies"
    bl_description = "Make the selected copies anew from the layout, and drop your edits to them"
    __annotations__ = operator_properties(DECLARATIONS)
    from_script = from_button = Recipient.FRESH_COPIES


class OBJECT_OT_cancel_vertex_ao(bpy.types.Operator):
    bl_idname = "object.cancel_vertex_ao"
    bl_label = "Cancel Bake"
    bl_description = "Stop the bake and keep the old colors (Esc)"
    bl_options = {"INTERNAL"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        session.cancel()
        progress.redraw_progress(context)
        return {"FINISHED"}


class OBJECT_OT_reset_vertex_ao(MeshOperator):
    bl_idname = "object.reset_vertex_ao"
    bl_label = "Clear Vertex AO"
    bl_description = (
        "Clear the bake of the selected objects: set its channel back to 1, and forget it"
    )
    __annotations__ = operator_properties(OUTPUT)

    def _run(self, context: bpy.types.Context) -> None:
        settings = operator_settings(self, context.scene)
        names = reset(plan.chosen(chosen_objects(context), settings), settings)
        self.report({"INFO"}, f"Reset {counted(len(names), 'object')}")


class OBJECT_OT_restore_vertex_ao_paint(MeshOperator):
    bl_idname = "object.restore_vertex_ao_paint"
    bl_label = "Restore Paint"
    bl_description = "Give the selected objects back the paint that bakes replaced"

    def _run(self, context: bpy.types.Context) -> None:
        names, remarks = restore(plan.chosen(chosen_objects(context), context.scene.vertex_ao))
        self.report({"INFO"}, f"Restored paint on {counted(len(names), 'object')}")
        for remark in remarks:
            self.report({"WARNING"}, str(remark))
