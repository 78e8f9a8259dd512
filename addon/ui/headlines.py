"""Chooses the few remarks that the panel shows unasked, and has the short words for them."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import bpy

from ..model.remarks import Remark
from ..model.report import Report
from .session import session

MOST_SHOWN = 3


class Headline(NamedTuple):
    """Each text fits one line of the sidebar at its default width."""

    fact: str
    advice: str = ""  # stands in the place of the button, where the remark has none


_NAME = "Change the Attribute"
_AGAIN = "Bake it again"
# By code, the remarks that the artist can act on. The most useful come first: what spoils the whole
# bake, then what was left out or lost, then what would look better.
HEADLINES = {
    "no_light": Headline("The scene has no light", "Add a lamp"),
    "image_missing": Headline("An image is missing"),
    "linked": Headline("Skipped: a linked mesh", "Use Make Local"),
    "overridden": Headline("Skipped: a library override", "Use Make Local"),
    "dynamic_topology": Headline("Skipped: Dyntopo is on", "Turn it off"),
    "edited_elsewhere": Headline("Skipped: edited in another scene", "Leave Edit Mode there"),
    "name_taken": Headline("Skipped: the name is taken", _NAME),
    "name_too_long": Headline("Skipped: the name is too long", _NAME),
    "bone_weights": Headline("Skipped: a bone has this name", _NAME),
    "masked_by_itself": Headline("Skipped: this is the mask", _NAME),
    "multiplied_by_itself": Headline("Skipped: multiplied by itself", _NAME),
    "no_free_uv_map": Headline("Skipped: no room for a UV map", "Remove one"),
    "locked": Headline("Skipped: a locked vertex group", "Unlock it"),
    "no_mask": Headline("Skipped: the mask is missing", "Add the vertex group"),
    "no_factor": Headline("Skipped: nothing to multiply by", "Add the attribute"),
    "none_selected": Headline("Skipped: no face is selected", "Select some faces"),
    "not_finite": Headline("Skipped: broken coordinates", "Repair the mesh"),
    "changed": Headline("Changed during the bake", _AGAIN),
    "mode_changed": Headline("Changed mode during the bake", _AGAIN),
    "no_mesh": Headline("Skipped: not a mesh"),
    "collection_instance": Headline("Skipped: a collection instance"),
    "only_modifiers": Headline("Skipped: no faces of its own"),
    "uvs_moved": Headline("Modifiers move the UVs"),
    "instances": Headline("Instances were not baked"),
    "instances_left_out": Headline("Instances were left out", "Use Bake to Copy"),
    "modifiers_left_out": Headline("Modifiers were left out", "Convert it to a mesh"),
    "black_faces": Headline("Modifiers add black faces"),
    "colors_dropped": Headline("Modifiers drop the bake"),
    "foreign_faces": Headline("Modifiers add unbaked faces"),
    "caster_not_finite": Headline("A broken mesh casts nothing", "Repair the mesh"),
    "frozen_loss": Headline("A frozen bake was blurred", "Undo, or bake it again"),
    "paint_kept": Headline("The bake replaced paint"),
    "frozen": Headline("Another bake is now frozen"),
    "held": Headline("Another bake holds the detail", "Unfreeze or update it"),
    "edited_sibling": Headline("Several copies are edited", "Select all of them"),
    "edited": Headline("A copy was edited by hand"),
    "dropped": Headline("A copy was deleted or joined"),
    "overlapped": Headline("Objects stand in one another"),
    "users_differ": Headline("Duplicates share one bake"),
    "modifier_copies": Headline("Modifier copies share a bake"),
    "coarse": Headline("Faces too large for the bake"),
    "clipped": Headline("Too bright for a file"),
}


def present(report: Report) -> None:
    """Put the report into the panel, closed. What it shows of it then counts as seen."""
    remarks = [*report.skipped, *report.notes]
    news = [
        remark
        for code, headline in HEADLINES.items()
        for remark in remarks
        if remark.code == code and (remark.fixes or headline.advice)
        if not _sightings(remark, report) <= session.seen
    ]
    session.report, session.headlined = report, news[:MOST_SHOWN]
    session.seen.update(*(_sightings(remark, report) for remark in session.headlined))
    if toggles := getattr(bpy.context.window_manager, "vertex_ao", None):
        toggles.whole_report = False


def withdraw(code: str) -> None:
    """Take the notes of this kind out of the report, since the artist has dealt with them."""
    if report := session.report:
        notes = tuple(each for each in report.notes if each.code != code)
        session.report = replace(report, notes=notes) if notes or not report.exported else None


def _sightings(remark: Remark, report: Report) -> set[tuple[str, ...]]:
    """A remark that names no object is about all that was baked, and its words tell it apart."""
    if remark.objects:
        return {(remark.code, name) for name in remark.objects}
    return {(remark.code, name, remark.fact) for name in report.baked}
