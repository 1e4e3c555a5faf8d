"""Every relative link of the manual leads to a file, and to a heading if it names one."""

import re
from functools import cache
from pathlib import Path

import pytest

from support.daemon import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]


def prose(page: Path) -> str:
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


@cache
def anchors(page: Path) -> set[str]:
    """Those that GitHub gives the headings."""
    headings = re.findall(r"^#+ (.*)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page: Path) -> list[str]:
    without_code = re.sub(r"`[^`]*`", "", prose(page))
    links = {link for link in re.findall(r"\]\(([^)]+)\)", without_code) if "://" not in link}
    broken = []
    for link in sorted(links):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    return broken


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    assert broken_links(page) == []


def test_a_missing_file_or_heading_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A `b`, c\n[1](#a-b-c) [2](page.md#a-b-c) [3](#d) [4](gone.md) `f[5](x)`\n```sh\n# d\n```\n")
    assert broken_links(page) == ["#d", "gone.md"]
