"""Measure Vertex AO, and print the figures as Markdown."""

import argparse
import sys
import time
import traceback
from collections.abc import Callable

from . import (
    OUTPUT,
    bake,
    copies,
    detail,
    gltf,
    growth,
    levels,
    libigl,
    light,
    live,
    machine,
    maps,
    materials,
    meshlab,
    opacity,
    processes,
    rays,
    release,
    scale,
    sizes,
    subjects,
    threads,
    viewpoint,
)
from .subjects import Subject

SECTIONS: dict[str, Callable[[list[Subject]], str]] = {
    "bake": bake.measure,
    "release": release.measure,
    "meshlab": meshlab.measure,
    "sizes": lambda _: sizes.measure(),
    "rays": lambda chosen: f"{rays.measure(chosen)}\n\n{libigl.measure(chosen)}",
    "detail": detail.measure,
    "maps": maps.measure,
    "light": lambda _: light.measure(),
    "materials": materials.measure,
    "threads": threads.measure,
    "scale": lambda _: scale.measure(),
    "levels": lambda _: levels.measure(),
    "copies": lambda _: copies.measure(),
    "live": lambda _: processes.fresh(live.measure),
    "growth": lambda _: growth.measure(),
    "gltf": lambda _: gltf.measure(),
    "opacity": lambda _: opacity.measure(),
    "viewpoint": lambda _: processes.fresh(viewpoint.measure),
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--only", default="", metavar="TEXT", help="scenes with this in their name")
    parser.add_argument("--generated", action="store_true", help="do without ../shared")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.sections if name not in SECTIONS]:
        parser.error(f"no section {unknown[0]!r}: choose from {', '.join(SECTIONS)}")
    assets = [] if arguments.generated else subjects.assets()
    chosen = [each for each in assets or subjects.generated() if arguments.only in each.name]
    if not chosen:
        parser.error(f"no scene has {arguments.only!r} in its name")

    OUTPUT.mkdir(parents=True, exist_ok=True)
    page = processes.claim_stdout()
    source = "from ../shared/assets" if assets else "generated, and so without the judge's error"
    print(machine.describe(f"{len(chosen)}, {source}"), file=page, flush=True)
    status = 0
    for name in arguments.sections or SECTIONS:
        started = time.perf_counter()
        try:
            print(f"\n{SECTIONS[name](chosen)}", file=page, flush=True)
        except Exception:  # the other sections' figures are still worth having
            traceback.print_exc()
            status = 1
        print(f"[{name}: {time.perf_counter() - started:.0f} s]", file=sys.stderr)
    return status


if __name__ == "__main__":
    sys.exit(main())
