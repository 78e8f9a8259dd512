"""What an object shows: its own mesh, and its instances. Curves and text arrive as instances."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Container, Iterator
from dataclasses import dataclass

import bpy

from ....model.geometry import Doubles
from ..data.meshes import CONVERTIBLE
from ..select.occluders import shows_itself
from ..select.plan import may_instance
from .shapes import Shape, evaluated_of, matrix_of

ITSELF = ""  # the key of the object's own mesh
_NO_LEVEL = 2**31 - 1  # pads a persistent id

Path = tuple[int, ...]  # the indices that lead to an instance, innermost first


@dataclass(eq=False)
class Part:
    """One thing that an object shows. It holds no reference to Blender's data."""

    key: str  # tells it from the object's other parts, from one bake to the next
    member: int  # the session_uid of the object that it repeats
    matrix: Doubles
    shape: Shape | None  # None for an Empty, a light and the like
    parent: str = ITSELF  # the key of the part that it hangs from
    rendered: bool = True
    is_level: bool = False  # of detail

    @property
    def repeat(self) -> str:
        """A key that is the same for all parts that came with one instance of a collection."""
        return self.key.rpartition("/")[2]


Shown = dict[bpy.types.Object, dict[Part, bpy.types.Object]]  # each owner's parts, with the member


def instances(
    depsgraph: bpy.types.Depsgraph, owners: Container[bpy.types.Object]
) -> Iterator[tuple[bpy.types.Object, str, bpy.types.DepsgraphObjectInstance]]:
    """Each instance with its owner and its key. It is valid only until the next one comes."""
    seen: Counter[tuple[bpy.types.Object, bpy.types.Object]] = Counter()
    for instance in depsgraph.object_instances:
        if not instance.is_instance or (owner := instance.parent.original) not in owners:
            continue
        kind, member = instance.object.type, instance.object.original
        if kind != "MESH" and (kind in CONVERTIBLE or kind != member.type):
            continue
        number = seen[owner, member] = seen[owner, member] + 1
        if member != owner:
            yield owner, f"{member.name}/{number}", instance
        elif number == 1 and _is_its_shape(instance):
            yield owner, ITSELF, instance
        else:
            yield owner, f"/{number}", instance


def count_instances(
    depsgraph: bpy.types.Depsgraph, owners: Container[bpy.types.Object]
) -> Counter[bpy.types.Object]:
    """How many meshes each of these objects repeats."""
    found = Counter(
        each.parent.original
        for each in depsgraph.object_instances
        if each.is_instance and each.object.type == "MESH"
    )
    return Counter({owner: count for owner, count in found.items() if owner in owners})


def read_parts(
    owners: Collection[bpy.types.Object],
    depsgraph: bpy.types.Depsgraph,
    shape_of: Callable[[bpy.types.Object], Shape],
    *,
    whole: bool,
) -> Shown:
    """The instanced meshes. With `whole`, the object itself too, and all else that it repeats."""

    def shape_if(shows: bool, evaluated: bpy.types.Object) -> Shape | None:
        shape = shape_of(evaluated) if shows and evaluated.type == "MESH" else None
        return shape if shape and len(shape.mesh.triangles) else None

    found: Shown = {owner: {} for owner in owners}
    for owner in owners if whole else ():
        evaluated = evaluated_of(owner, depsgraph)
        shape = shape_if(shows_itself(owner), evaluated)
        found[owner][Part(ITSELF, owner.session_uid, matrix_of(evaluated), shape)] = owner
    paths: dict[bpy.types.Object, dict[Part, Path]] = defaultdict(dict)
    instancers = set(filter(may_instance, owners))
    for owner, key, instance in instances(depsgraph, instancers) if instancers else ():
        shape, member = shape_if(instance.show_self, instance.object), instance.object.original
        if whole and key == ITSELF:
            next(iter(found[owner])).shape = shape
        elif whole or shape:
            part = Part(key, member.session_uid, matrix_of(instance), shape)
            found[owner][part] = member
            if whole and owner.instance_type != "NONE":
                paths[owner][part] = _path_of(instance)
    for owner, its_paths in paths.items():
        _find_parents(its_paths, found[owner])
    return found


def _is_its_shape(instance: bpy.types.DepsgraphObjectInstance) -> bool:
    owner = instance.parent
    return owner.type in CONVERTIBLE and instance.matrix_world == owner.matrix_world


def _path_of(instance: bpy.types.DepsgraphObjectInstance) -> Path:
    return tuple(index for index in instance.persistent_id[:] if index != _NO_LEVEL)


def _find_parents(paths: dict[Part, Path], members: dict[Part, bpy.types.Object]) -> None:
    """Hang each instance from its member's parent, or else from the instance that holds it."""
    holders = {path: part.key for part, path in paths.items()}
    siblings = {}
    for part, path in paths.items():
        # A curve's mesh lies one level inside the curve.
        siblings[members[part], path[2 if members[part].type in CONVERTIBLE else 1 :]] = part.key
    for part, path in paths.items():
        parent = members[part].parent
        outer = (path[start:] for start in range(1, len(path) + 1))
        found = (siblings.get((parent, each)) or holders.get(each) for each in outer)
        part.parent = next(filter(None, found), ITSELF)
