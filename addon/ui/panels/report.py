"""The last bake's report, with buttons that select the objects of a line or apply its fixes."""

from __future__ import annotations

import bpy

from ...model.remarks import Remark, counted, listed
from ...model.report import Report
from ..operators.distance import length_text
from ..operators.report import (
    OBJECT_OT_apply_vertex_ao_fix,
    OBJECT_OT_select_vertex_ao_reported,
    report_lines,
)
from .sidebar import paragraph

_MOST_LINES = 5  # the Info editor has them all


def _brief(remark: Remark) -> str:
    return f"{listed(remark.objects, 1)}: {remark.text}" if remark.objects else remark.text


def _summary(scene: bpy.types.Scene, report: Report) -> str:
    if report.exported:
        return f"Exported and checked {report.exported}"
    if not report.baked:
        return "Everything is up to date"
    count = f"Baked {counted(len(report.baked), 'object')}"
    reach = length_text(scene, report.distance)
    return f"{count} in {report.seconds:.2f} s\nDistance: {reach}\n{report.detail_text}"


def draw_report(layout: bpy.types.UILayout, scene: bpy.types.Scene, report: Report) -> None:
    remarks = report_lines()
    for line, remark in enumerate(remarks[:_MOST_LINES]):
        if line == 0:
            text, icon = _summary(scene, report), "CHECKMARK"
        elif line <= len(report.skipped):
            text, icon = f"Skipped {_brief(remark)}", "ERROR"
        else:
            text, icon = _brief(remark), "INFO"
        row = layout.row()
        paragraph(row, text, icon, inset=32)
        if remark.objects:
            select = OBJECT_OT_select_vertex_ao_reported.bl_idname
            row.operator(select, text="", icon="RESTRICT_SELECT_OFF").line = line
        for number, fix in enumerate(remark.fixes):
            apply = OBJECT_OT_apply_vertex_ao_fix.bl_idname
            button = layout.operator(apply, text=fix.label)
            button.line, button.fix = line, number
    if len(remarks) > _MOST_LINES:
        rest = len(remarks) - _MOST_LINES
        paragraph(layout, f"{rest} more in the Info editor", dim=True)
