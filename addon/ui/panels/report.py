"""The last report: one line and a few remarks with their buttons, or on a click all of it."""

from __future__ import annotations

import bpy

from ...model.remarks import Remark, counted, listed
from ...model.report import Report
from ..headlines import HEADLINES
from ..operators.distance import length_text
from ..operators.report import report_lines
from ..session import session
from .sidebar import paragraph


def summary(report: Report) -> str:
    if report.exported:
        return f"Exported with {counted(len(report.notes), 'warning')}"
    if not report.baked:
        return "Everything is up to date"
    baked = f"{report.label or 'Updated'}: {counted(len(report.baked), 'object')}"
    if skipped := {name for remark in report.skipped for name in remark.objects}:
        return f"{baked}, {len(skipped)} skipped"
    return f"{baked} in {report.seconds:.{2 if report.seconds < 1 else 1}f} s"


def draw_report(layout: bpy.types.UILayout, context: bpy.types.Context, report: Report) -> None:
    toggles, lines = context.window_manager.vertex_ao, report_lines()
    row = layout.row()
    row.alignment = "LEFT"
    icon = "DOWNARROW_HLT" if toggles.whole_report else "RIGHTARROW"
    row.prop(toggles, "whole_report", text=summary(report), icon=icon, emboss=False)
    if toggles.whole_report:
        _draw_whole(layout, context.scene, report, lines)
        return
    for remark in (each for each in session.headlined if each in lines):
        headline, column = HEADLINES[remark.code], layout.column(align=True)
        column.label(text=headline.fact, icon="ERROR" if remark in report.skipped else "INFO")
        _draw_buttons(column, remark, lines.index(remark), headline.advice)


def _draw_whole(
    layout: bpy.types.UILayout, scene: bpy.types.Scene, report: Report, lines: list[Remark]
) -> None:
    facts = (
        report.exported and f"Wrote and checked {report.exported}",
        report.has_distance and f"Distance: {length_text(scene, report.distance)}",
        report.detail_text,
    )
    _draw_buttons(layout, lines[0], 0, listed(report.baked, 1))
    paragraph(layout, "\n".join(fact for fact in facts if fact))
    for line, remark in enumerate(lines[1:], start=1):
        is_skip, column = line <= len(report.skipped), layout.column(align=True)
        paragraph(column, remark.text[0].upper() + remark.text[1:], "ERROR" if is_skip else "INFO")
        _draw_buttons(column, remark, line, "Skipped " * is_skip + listed(remark.objects, 1))


def _draw_buttons(layout: bpy.types.UILayout, remark: Remark, line: int, instead: str) -> None:
    """One row: the fixes, or `instead` if there are none, and the button that selects."""
    if not (remark.fixes or remark.objects or instead):
        return
    split = layout.split(factor=0.75 if remark.objects else 1, align=True)
    row = split.row(align=True)
    for number, fix in enumerate(remark.fixes):
        button = row.operator("object.apply_vertex_ao_fix", text=fix.label)
        button.line, button.fix = line, number
    if not remark.fixes:
        row.active = False
        row.label(text=instead, translate=False)
    if remark.objects:
        select, count = "object.select_vertex_ao_reported", str(len(remark.objects))
        split.operator(select, text=count, icon="RESTRICT_SELECT_OFF").line = line
