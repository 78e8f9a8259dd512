"""File > Export > Vertex AO."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty

from ...hosts.blender.export import export
from ...hosts.blender.export.changes import ExportChanges
from ...hosts.blender.export.selection import NOTHING_TO_EXPORT, file_for_each, find_baked
from ...hosts.blender.layout.pairing import Layout
from ...hosts.blender.select.plan import chosen
from ...hosts.blender.update import stale, start_update
from ...hosts.request import MODES, UNLIT, ExportError, Request
from ...model.declaration import EnumItem
from ...model.errors import BakeError
from ...model.maps import GRAY_MAPS, label_of
from ...model.remarks import counted, quoted
from ...model.report import Report
from ...model.settings import DECLARATIONS, Settings
from ..declared import as_property, enum_items
from ..headlines import present
from ..session import session

_FORMATS = (
    EnumItem("GLB", 0, "glTF Binary (.glb)", "One compact file"),
    EnumItem("GLTF", 1, "glTF Text (.gltf)", "One text file, with its data embedded"),
    EnumItem("FBX", 2, "FBX (.fbx)", "The bake in linear values, with the textures embedded"),
)
_ENDINGS = tuple(f".{each.name.lower()}" for each in _FORMATS)
_FROM_PANEL = {
    "map": "Map that was baked",
    "destination": "Kind of mesh data that holds the bake",
    "attribute": "Name of what was baked. Empty: the one that a bake would choose",
    "channel": "Channel that was baked",
    "children": "Export the visible descendants of the selected objects too",
}
_PATH_OPTIONS = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()


def _enum(name: str, choices: tuple[EnumItem, ...], description: str) -> Any:
    return EnumProperty(name=name, items=enum_items(choices), description=description)


class EXPORT_SCENE_OT_vertex_ao(bpy.types.Operator):
    """Export the selection to glTF or FBX, and check that the file holds the bake"""

    bl_idname = "export_scene.vertex_ao"
    bl_label = "Export Bake"
    _stale: Sequence[str] = ()

    __annotations__ = {
        "filepath": StringProperty(name="File Path", subtype="FILE_PATH", options=_PATH_OPTIONS),
        "check_existing": BoolProperty(default=True, options={"HIDDEN"}),
        "filter_glob": StringProperty(
            default=";".join(f"*{ending}" for ending in _ENDINGS), options={"HIDDEN"}
        ),
        "file_format": _enum("Format", _FORMATS, "Format of a file whose name has no ending"),
        "mode": _enum("Bake As", MODES, "How the file holds the bake"),
        "unlit": _enum("Unlit", UNLIT, "In glTF, whether the baked objects get unlit materials"),
        **{
            name: as_property(replace(DECLARATIONS[name], description=text), options={"SKIP_SAVE"})
            for name, text in _FROM_PANEL.items()
        },
        "update_stale": BoolProperty(
            name="Update First",
            description="Bake the exported objects again if they are out of date",
            options={"SKIP_SAVE"},
        ),
        "per_object": BoolProperty(
            name="File per Object",
            description="Write each selected object to its own file. "
            "The file name, if there is one, becomes a prefix to the object's name",
        ),
        "at_origin": BoolProperty(
            name="Move to Origin",
            description="With a file per object, put that object at the origin of its file",
        ),
        "byte_colors": BoolProperty(
            name="Byte Colors",
            description="In glTF, store colors in 8 bits a channel, at a quarter of the size",
        ),
    }

    def invoke(self, context: Any, _event: Any) -> set[str]:
        for name, value in self._settings(context).items():
            setattr(self, name, value)
        objects = self._objects(context)[1]
        if all(obj.type in {"LIGHT", "CAMERA"} for obj in objects):  # before a file is chosen
            self.report({"ERROR"}, NOTHING_TO_EXPORT)
            return {"CANCELLED"}
        self._stale = stale(among=set(objects))
        if not self.properties.is_property_set("update_stale"):
            self.update_stale = bool(self._stale)
        if not self.properties.filepath:
            blend = Path(bpy.data.filepath or "untitled")
            self.properties.filepath = str(blend.with_suffix(self._ending()))
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, _context: Any) -> bool:
        """In the file browser, the name's ending follows the format."""
        before = self.properties.filepath
        if bpy.path.basename(before):
            path = Path(before)
            stem = before[: -len(path.suffix)] if path.suffix.lower() in _ENDINGS else before
            self.properties.filepath = stem + self._ending()
        return bool(self.filepath != before)

    def draw(self, _context: Any) -> None:
        if self._stale:
            box = self.layout.box()
            box.label(text="The bake is out of date on", icon="ERROR")
            box.label(text=quoted(self._stale, 2), translate=False)
            box.prop(self, "update_stale")
        self.layout.use_property_split = True
        # A field stays while it holds a choice that the artist may have to take back.
        as_map = self.map in GRAY_MAPS or self.mode != "COLOR"
        baked = SimpleNamespace(pack=False, map=self.map, destination=self.destination)
        suiting = (name for name in _FROM_PANEL if DECLARATIONS[name].applies(baked))
        for name in ("file_format", *["mode"] * as_map, *suiting, "per_object"):
            self.layout.prop(self, name)
        for name, applies in (
            ("at_origin", self.per_object),
            ("unlit", self.file_format != "FBX"),
            ("byte_colors", self.file_format != "FBX"),
        ):
            row = self.layout.row()
            row.active = applies
            row.prop(self, name)

    def execute(self, context: Any) -> set[str]:
        settings = Settings(**self._settings(context))
        try:
            path = self._path()
            outdated = stale(among=set(self._objects(context)[1]))
            if outdated and self.update_stale:
                start_update(among=set(self._objects(context)[1])).finish(check=False)
                if stale(among=set(self._objects(context)[1])):  # its border meets old values
                    start_update().finish(check=False)
                if not bpy.app.background:
                    bpy.ops.ed.undo_push(message="Update Vertex AO")
                outdated = stale(among=set(self._objects(context)[1]))
            selected, objects = self._objects(context)
            with ExportChanges() as changes:
                changes.enter_object_mode()
                baked = find_baked(objects, settings)
                files = {path: objects}
                if self.per_object:
                    files = file_for_each(selected, objects, baked, path)
                request = Request(
                    baked, settings, self.mode, self.unlit, byte_colors=self.byte_colors
                )
                warnings = export(files, request, at_origin=self.per_object and self.at_origin)
        except (BakeError, ExportError, OSError) as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        written = next(iter(files)).name if len(files) == 1 else f"{len(files)} files"
        count = counted(len(baked), "object")
        self.report({"INFO"}, f"Exported and checked {written}, with {count}")
        if warnings:  # the panel has room for all of them, and for their buttons
            names = tuple(sorted(each.name for each in baked))
            settings = replace(settings, attribute=settings.attribute or label_of(settings))
            present(Report(names, (), warnings, 0, 0, settings, {}, {}, exported=written))
        elif session.report and session.report.exported:
            session.report = None
        for warning in warnings:
            self.report({"WARNING"}, str(warning))
        if outdated:
            self.report({"WARNING"}, f"The bake is out of date on {quoted(outdated)}. Click Update")
        return {"FINISHED"}

    def _objects(self, context: Any) -> tuple[list[Any], list[Any]]:
        """The objects that are selected, and all the objects that are exported."""
        aside = Layout().set_aside()
        selected = [each for each in context.selected_objects if each not in aside]
        return selected, chosen(selected, Settings(**self._settings(context)))

    def _settings(self, context: Any) -> dict[str, Any]:
        panel = getattr(context.scene, "vertex_ao", self)
        found = {
            name: getattr(self if self.properties.is_property_set(name) else panel, name)
            for name in _FROM_PANEL
        }
        if getattr(panel, "pack", False) and not self.properties.is_property_set("map"):
            channel = found["channel"] if self.properties.is_property_set("channel") else "RGB"
            found |= {"map": "AO", "channel": channel}
            found["attribute"] = found["attribute"] or label_of(panel)
        given = {name: found[name] for name in ("map", "attribute", "children")}
        suited = Settings.from_stored(found, **given)
        return {name: getattr(suited, name) for name in found}

    def _ending(self) -> str:
        return f".{self.file_format.lower()}"

    def _path(self) -> Path:
        path = Path(bpy.path.abspath(self.filepath)).absolute()
        if not bpy.path.basename(self.filepath) or path.is_dir():
            if not (self.filepath and self.per_object):
                raise ExportError("Give the file a name")
            return path / self._ending()
        if path.suffix and path.suffix.lower() not in _ENDINGS:
            raise ExportError(f'"{path.name}" must end in .glb, .gltf or .fbx')
        return path if path.suffix else path.with_suffix(self._ending())
