"""The code blocks of docs/tutorial.md."""

import re
import shutil
from pathlib import Path

from support.daemon import ROOT

EXAMPLE = ROOT / "examples/tutorial"


def blocks(language: str) -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs/tutorial.md").read_text(), re.MULTILINE | re.DOTALL)


def side(diff: str, marks: str) -> str:
    return "".join(line[1:] or "\n" for line in diff.splitlines(keepends=True) if line[0] in marks)


def follow(folder: Path) -> Path:
    """Copies the example to a new folder, and makes the page's changes there."""
    shutil.copytree(EXAMPLE, folder)
    text = (folder / "tiny.py").read_text()
    for diff in blocks("diff"):
        assert text.count(side(diff, " -\n")) == 1, diff
        text = text.replace(side(diff, " -\n"), side(diff, " +\n"))
    (folder / "tiny.py").write_text(text)
    return folder
