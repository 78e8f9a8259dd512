"""Pack the add-on and one native module into a Blender extension."""

import zipfile
from pathlib import Path

from . import ADDON, MANIFEST, ROOT, VERSION


def pack(module: Path, platform: str, folder: Path) -> Path:
    """Write the zip for `platform` into `folder`. The same files always give the same bytes."""
    contents = {
        path.relative_to(ADDON).as_posix(): path.read_bytes() for path in ADDON.rglob("*.py")
    }
    contents["LICENSE"] = (ROOT / "LICENSE").read_bytes()
    contents[f"core/{module.name}"] = module.read_bytes()
    platforms = f'platforms = ["{platform.replace("_", "-")}"]\n'
    contents[MANIFEST.name] = MANIFEST.read_bytes() + platforms.encode()

    folder.mkdir(parents=True, exist_ok=True)
    target = folder / f"vertex_ao-{VERSION}-{platform}.zip"
    with zipfile.ZipFile(target, "w") as archive:
        for name, data in sorted(contents.items()):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return target
