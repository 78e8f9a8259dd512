"""The buttons of the last bake's report."""

from __future__ import annotations

from operator import attrgetter
from typing import Any

import bpy

from ...hosts.blender.data.view_layer import layer_objects
from ...hosts.blender.layout.pairing import Layout
from ...model.remarks import Fix, Remark
from ...model.settings import DECLARATIONS
from ..headlines import withdraw
from ..session import session
from ..windows import select_only

_SUMMARY = Remark("baked", "")
_GONE = "These objects are hidden, renamed or gone"


def report_lines() -> list[Remark]:
    """What was baked, then the skips, then the notes."""
    report = session.report
    return [_SUMMARY.about(*report.baked), *report.skipped, *report.notes] if report else []


def _line(number: int) -> Remark:
    lines = report_lines()
    return lines[number] if number < len(lines) else _SUMMARY


def _fix(button: Any) -> Fix | None:
    fixes = _line(button.line).fixes
    return fixes[button.fix] if button.fix < len(fixes) else None


def _in_full(button: Any) -> str:
    """The start of a tooltip, since the closed report shows only a headline."""
    return f"{remark}.\n" if (remark := _line(button.line)).fact else ""


def _index(name: str, description: str) -> Any:
    return bpy.props.IntProperty(name=name, description=description, min=0, options={"SKIP_SAVE"})


class Selecting(bpy.types.Operator):
    """Selects the objects that its `_names` gives."""

    bl_label = "Select Objects"
    bl_options = {"UNDO", "INTERNAL"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Go to Object Mode to select objects")
        return context.mode == "OBJECT"

    def execute(self, context: bpy.types.Context) -> set[str]:
        if not select_only(context, self._names()):
            self.report({"WARNING"}, _GONE)
            return {"CANCELLED"}
        return {"FINISHED"}


class OBJECT_OT_select_vertex_ao_reported(Selecting):
    bl_idname = "object.select_vertex_ao_reported"
    bl_description = "Select the objects that this line of the report is about"
    __annotations__ = {"line": _index("Line", "Line of the report, from 0")}

    @classmethod
    def description(cls, _context: bpy.types.Context, properties: Any) -> str:
        return f"{_in_full(properties)}Click to select these objects"

    def _names(self) -> list[str]:
        """A source that is hidden behind its copies stands for those."""
        names = set(_line(self.line).objects)
        made = (copies for source, copies in Layout().copies_of.items() if source.name in names)
        return [*names, *(copy.name for copies in made for copy in copies)]


class OBJECT_OT_apply_vertex_ao_fix(bpy.types.Operator):
    bl_idname = "object.apply_vertex_ao_fix"
    bl_label = "Apply Fix"
    bl_description = "Do what this line of the report suggests, to its objects"
    bl_options = {"INTERNAL"}  # the fix's own operator makes the undo step
    __annotations__ = {
        "line": _index("Line", "Line of the report, from 0"),
        "fix": _index("Fix", "Which of the line's fixes, from 0"),
    }

    @classmethod
    def description(cls, _context: bpy.types.Context, properties: Any) -> str:
        if (fix := _fix(properties)) is None:
            return cls.bl_description
        operator = attrgetter(fix.operator)(bpy.ops).get_rna_type()
        return _in_full(properties) + (fix.description or operator.description)

    @classmethod
    def poll(cls, _context: bpy.types.Context) -> bool:
        return session.running is None

    def execute(self, context: bpy.types.Context) -> set[str]:
        return self._run(context, "EXEC_DEFAULT")

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        return self._run(context, "INVOKE_DEFAULT")

    def _run(self, context: bpy.types.Context, how: str) -> set[str]:
        fix, remark, report = _fix(self), _line(self.line), session.report
        names = set(_line(0 if fix and fix.on_all else self.line).objects)
        objects = [obj for obj in layer_objects() if obj.name in names]
        if fix is None or session.report is None or (names and not objects):
            self.report({"WARNING"}, _GONE)
            return {"CANCELLED"}
        operator = attrgetter(fix.operator)(bpy.ops)
        taken = DECLARATIONS.keys() & set(operator.get_rna_type().properties.keys())
        properties = {name: getattr(session.report.settings, name) for name in taken}
        try:
            with context.temp_override(selected_objects=objects or context.selected_objects):
                outcome = operator(how, True, **properties | dict(fix.properties))
        except RuntimeError as error:  # how Blender hands on the operator's refusal
            self.report({"ERROR"}, str(error).removeprefix("Error: ").strip())
            return {"CANCELLED"}
        if "FINISHED" in outcome and session.report is report:
            withdraw(remark.code)
        return {"CANCELLED"} if "CANCELLED" in outcome else {"FINISHED"}
