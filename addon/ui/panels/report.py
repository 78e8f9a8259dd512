"""The last bake's report, with a button that selects the objects of each line."""

from __future__ import annotations

import bpy

from ...arrays.settings import UNLIMITED
from ...scene.report import Remark, Report
from ..operators.distance import length_text
from ..session import session
from ..windows import select_only
from .sidebar import Sidebar, SubPanel, first_and_count, paragraph

_MOST_LINES = 12  # the Info editor has them all


def _remarks(report: Report) -> list[Remark]:
    return [Remark(report.baked, ""), *report.skipped, *report.notes]


def _brief(remark: Remark) -> str:
    return f"{first_and_count(remark.objects)}: {remark.text}" if remark.objects else remark.text


def _summary(scene: bpy.types.Scene, report: Report) -> str:
    count = f"{len(report.baked)} object{'s' * (len(report.baked) != 1)}"
    reach = "unlimited" if report.distance >= UNLIMITED else length_text(scene, report.distance)
    return f"{count} in {report.seconds:.2f} s\nDistance: {reach}"


class OBJECT_OT_select_vertex_ao_reported(bpy.types.Operator):
    bl_idname = "object.select_vertex_ao_reported"
    bl_label = "Select Objects"
    bl_description = "Select the objects that this line of the report is about"
    bl_options = {"UNDO", "INTERNAL"}
    __annotations__ = {
        "line": bpy.props.IntProperty(
            name="Line", description="Line of the report, from 0", min=0, options={"SKIP_SAVE"}
        )
    }

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        if context.mode != "OBJECT":
            cls.poll_message_set("Go to Object Mode to select objects")
        return context.mode == "OBJECT"

    def execute(self, context: bpy.types.Context) -> set[str]:
        remarks = _remarks(session.report)[self.line : self.line + 1] if session.report else []
        if not select_only(context, (name for remark in remarks for name in remark.objects)):
            self.report({"WARNING"}, "These objects are hidden, renamed or gone")
            return {"CANCELLED"}
        return {"FINISHED"}


class VERTEX_AO_PT_report(Sidebar, bpy.types.Panel):
    bl_label = "Last Bake"
    bl_parent_id = SubPanel.bl_parent_id

    @classmethod
    def poll(cls, _context: bpy.types.Context) -> bool:
        return session.report is not None

    def draw(self, context: bpy.types.Context) -> None:
        report = session.report
        assert report
        remarks = _remarks(report)
        for line, remark in enumerate(remarks[:_MOST_LINES]):
            if line == 0:
                text, icon = _summary(context.scene, report), "CHECKMARK"
            elif line <= len(report.skipped):
                text, icon = f"Skipped {_brief(remark)}", "ERROR"
            else:
                text, icon = _brief(remark), "INFO"
            row = self.layout.row()
            paragraph(row, text, icon, inset=26)
            if remark.objects:
                select = OBJECT_OT_select_vertex_ao_reported.bl_idname
                row.operator(select, text="", icon="RESTRICT_SELECT_OFF").line = line
        if len(remarks) > _MOST_LINES:
            rest = len(remarks) - _MOST_LINES
            paragraph(self.layout, f"{rest} more in the Info editor", dim=True)


CLASSES = (OBJECT_OT_select_vertex_ao_reported, VERTEX_AO_PT_report)
