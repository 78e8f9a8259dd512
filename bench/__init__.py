"""The benchmark: `python -m bench [SECTION...]`. It prints Markdown."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
OUTPUT = ROOT / "build/bench"
