"""The manual stays short, and all that points into it leads somewhere."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PAGES = [*MANUAL, ROOT / "CHANGELOG.md"]


def text_of(path):
    return path.read_text(encoding="utf-8")


def links_of(page):
    """Each as a path, and an anchor that may be empty."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page))
    return [((page.parent / name if name else page).resolve(), anchor) for name, anchor in found]


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", text_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def test_it_has_at_most_20000_words():
    assert sum(len(text_of(page).split()) for page in MANUAL) <= 20_000


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in links_of(page):
        assert path.exists()
        assert not anchor or anchor in anchors_of(path)


def test_every_page_and_picture_is_linked():
    linked = {path for page in MANUAL for path, _ in links_of(page)}
    assert not {path.resolve() for path in (ROOT / "docs").rglob("*.*")} - linked


def test_the_code_names_only_pages_that_exist():
    folders = ("addon", "bench", "native", "tests", "tools")
    files = [path for name in folders for path in (ROOT / name).rglob("*.*")]
    sources = [ROOT / "Makefile", *(path for path in files if path.suffix in {".py", ".c", ".h"})]
    named = {name for path in sources for name in re.findall(r"docs/[\w/-]+\.\w+", text_of(path))}
    assert not [name for name in named if not (ROOT / name).exists()]
