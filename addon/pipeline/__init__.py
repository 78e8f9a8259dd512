"""From the bake to the engine: verified export and the command line."""

from __future__ import annotations


# The imports wait until here, so that the command line can parse its arguments without bpy.
def register() -> None:
    from . import export_operator

    export_operator.register()


def unregister() -> None:
    from . import export_operator

    export_operator.unregister()
