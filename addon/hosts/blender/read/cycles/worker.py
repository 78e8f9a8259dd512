"""Inside the second process: answers an order. It may change whatever it has loaded."""

from __future__ import annotations

import os
import pickle
import sys
import traceback
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

import bpy

from ...data import working_space
from . import lamps, surfaces, worlds
from .probe import Probe
from .requests import Answer, Order, Request
from .rewiring import rewire
from .runner import ANSWERS, BLOCKS, ORDER

_KINDS = {"materials": surfaces.evaluate, "worlds": worlds.evaluate, "lights": lamps.evaluate}


def serve(folder: str) -> NoReturn:
    try:
        order = pickle.loads(Path(folder, ORDER).read_bytes())
        with Path(folder, ANSWERS).open("wb") as file:
            for request, answer in _answers(order, Path(folder)):
                pickle.dump((request.key, answer), file)
    except Exception:
        traceback.print_exc()
        sys.stderr.flush()
        os._exit(1)
    os._exit(0)  # Blender takes long to shut down, and some versions crash as they do


def _answers(order: Order, folder: Path) -> Iterator[tuple[Request, Answer]]:
    groups = defaultdict(list)
    for request in order.requests:
        groups[request.block.collection, request.question].append(request)
    for (kind, question), requests in groups.items():
        _open(folder / BLOCKS, order, requests)
        rewire([block.find() for block in {each.block for each in requests}], question)
        yield from _KINDS[kind](requests, Probe(folder, order.frame))


def _open(path: Path, order: Order, requests: list[Request]) -> None:
    bpy.ops.wm.open_mainfile(filepath=str(path), load_ui=False, use_scripts=False)
    if working_space.name() != order.working_space:
        bpy.ops.wm.set_working_color_space(working_space=order.working_space, convert_colors=False)
    for block in {each.block for each in requests if each.block.find() is None}:
        # Blender leaves linked data out of a file in which nothing local uses it.
        with bpy.data.libraries.load(block.library, link=True) as (_, linked):
            setattr(linked, block.collection, [block.name])
    for obj in bpy.data.objects:  # which nodes refer to
        obj.animation_data_clear()
    for block in order.unsaved.keys() & frozenset().union(*(each.images for each in requests)):
        image, pixels = block.find(), order.unsaved[block]
        if image.size[:] != pixels.shape[1::-1]:
            image.scale(*pixels.shape[1::-1])
        image.pixels.foreach_set(pixels.ravel())
        if image.source == "FILE":  # which Cycles would read from the disk
            image.pack()
