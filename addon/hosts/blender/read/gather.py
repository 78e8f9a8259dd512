"""Turn the scene into the placements that the core takes."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import bpy

from ....core import job
from ....model.geometry import Placement
from ....model.lighting import Lighting
from ....model.maps import needs_lamps
from ....model.remarks import OUTLINE, Remarks
from ....model.settings import Settings
from ..data.fingerprint import Fingerprint, fingerprint
from ..data.meshes import Flags
from ..data.modes import object_mode
from ..select.choice import Choice, choose_as_shown
from ..select.plan import Recipient
from .actions import Actions
from .finishing import finished
from .lighting import Lights
from .modifiers import tracing
from .parts import Part
from .pieces import Piece, placements_of
from .reading import EVERYTHING, Reading, Scope
from .staging import staged


@dataclass(frozen=True, eq=False)
class Target:
    """A baked object or instance as it was when it was read. It holds none of Blender's data."""

    uid: int
    name: str
    selected: Flags | None  # the corners to write, if not all
    part: Part | None  # what of the object goes to a copy; None for a bake in place
    mode: str | None  # these two are for a bake in place
    fingerprint: Fingerprint | None


@dataclass
class Gathered:
    placements: list[Placement]  # the baked ones first
    indices: dict[int, int]  # the session_uid of an object baked in place, to its placement
    skipped: Remarks
    notes: Remarks
    targets: list[Target] = field(default_factory=list)  # one for each baked placement
    poses: list[list[Placement]] = field(default_factory=list)  # under the pose ANIMATED
    # By session_uid, the name of each object that gets copies, and all the parts to copy.
    sources: dict[int, tuple[str, list[Part]]] = field(default_factory=dict)
    lighting: Lighting | None = None
    # These are those of the Choice, by session_uid.
    replaced: frozenset[int] = frozenset()
    leaving: frozenset[int] = frozenset()
    models: dict[int, int] = field(default_factory=dict)
    withdrawn: set[int] = field(default_factory=set)  # sources whose copies must stay as they are


def gather(choice: Choice, settings: Settings, scope: Scope = EVERYTHING) -> Gathered:
    """Read all that the bake needs, and leave the scene as it was."""
    reading = Reading(choice, settings, scope)
    modes = {obj: obj.mode for obj in reading.baked}
    with object_mode(reading.baked + reading.copied):
        depsgraph = bpy.context.evaluated_depsgraph_get()
        prints = {obj: fingerprint(obj, depsgraph) for obj in reading.baked}
        involved = reading.involved
        with staged(involved, settings.pose) as outlined, tracing(reading.baked) as tracer:
            pieces = reading.read(bpy.context.evaluated_depsgraph_get(), tracer)
            view = reading.cast.view
            lights = Lights(view, settings, reading.notes) if needs_lamps(settings) else None
        poses = [pieces]
        if settings.pose == "ANIMATED":
            poses += _read_poses(reading, pieces, involved, settings.quality)
        (placements, *posed), lighting = finished(poses, lights, view.layout)
    gathered = _gathered(reading, placements)
    gathered.poses, gathered.lighting = posed, lighting
    if outlined:
        gathered.notes.add(OUTLINE, *outlined)
    gathered.targets = [
        Target(obj.session_uid, obj.name, baking.selected, part, modes.get(obj), prints.get(obj))
        for obj, _, _, _, baking, part, *_ in pieces
        if baking
    ]
    gathered.sources = {obj.session_uid: (obj.name, parts) for obj, parts in reading.parts.items()}
    gathered.replaced = frozenset(copy.session_uid for copy in choice.replaced)
    gathered.leaving = frozenset(source.session_uid for source in choice.leaving)
    gathered.models = {obj.session_uid: model.session_uid for obj, model in choice.models.items()}
    return gathered


def gather_as_shown(
    objects: Iterable[bpy.types.Object],
    settings: Settings,
    recipient: Recipient = Recipient.IN_PLACE,
) -> Gathered:
    """Like `gather`, for overlays: it switches no mode and changes nothing, even for a moment.

    Hidden occluders and Solidify outlines are therefore taken as the viewport has them, copies are
    taken for their sources, and there are no targets. What only Cycles can evaluate is opaque.
    """
    settings = dataclasses.replace(settings, only_selected=False, detail="NONE")
    bpy.context.view_layer.update()
    reading = Reading(choose_as_shown(objects, settings, recipient), settings, EVERYTHING)
    return _gathered(reading, placements_of(reading.read(bpy.context.evaluated_depsgraph_get())))


def survey_distances(objects: Iterable[bpy.types.Object], settings: Settings) -> job.Survey:
    """Start to find the distances that a bake would choose. It changes nothing either."""
    method = "VERTEX" if settings.method == "VERTEX" else "SURFACE"
    settings = dataclasses.replace(settings, method=method, distance=0)
    return job.Survey(gather_as_shown(objects, settings, Recipient.AUTO).placements, settings)


def _read_poses(
    reading: Reading, rest: Sequence[Piece], involved: Sequence[bpy.types.Object], quality: str
) -> Iterator[list[Piece]]:
    actions = Actions(reading.baked + reading.copied, quality)
    with staged(involved, "CURRENT"), tracing(reading.baked) as tracer, actions.playing():
        for pose in actions.poses:
            actions.show(pose)
            depsgraph = bpy.context.evaluated_depsgraph_get()
            yield reading.read_pose(rest, depsgraph, tracer)


def _gathered(reading: Reading, placements: list[Placement]) -> Gathered:
    return Gathered(
        placements,
        {obj.session_uid: index for index, obj in enumerate(reading.baked)},
        reading.skipped,
        reading.notes,
    )
