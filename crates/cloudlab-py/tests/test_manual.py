"""Does what the manual's Python tells its readers to do.

Each page gets an empty folder. A block marked `file=PATH` is saved there, and those marked `python`
run there as one script.
"""

from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
PAGES = [ROOT / "README.md", ROOT / "crates/cloudlab-py/README.md", *ROOT.glob("docs/**/*.md")]


@pytest.mark.parametrize(
    "page",
    [page for page in sorted(PAGES) if "\n```python\n" in page.read_text()],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_the_page_runs(page, python):
    script = []
    for block in page.read_text().split("\n```")[1::2]:
        marks, _, body = block.partition("\n")
        if "file=" in marks:
            file = Path(marks.partition("file=")[2])
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"{body}\n")
        elif marks == "python":
            script.append(body)
    Path("page.py").write_text("\n".join(script))
    python("page.py")
