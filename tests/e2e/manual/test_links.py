"""Every relative link in the README and the manual leads to a file, and to a heading of it."""

import re
from collections import Counter
from urllib.parse import unquote

from harness import ROOT
from manual.pages import DOCS, FENCED


def prose(path):
    return FENCED.sub("", path.read_text(encoding="utf-8"))


def anchors(path):
    """As GitHub makes them from the headings."""
    seen = Counter()
    for heading in re.findall(r"^#+ (.*)", prose(path), re.MULTILINE):
        anchor = re.sub(r"[^\w -]", "", heading.strip().lower()).replace(" ", "-")
        yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
        seen[anchor] += 1


def broken_links(path):
    for link in re.findall(r'(?:\]\(|src=")([^)"\s]+)', re.sub(r"`[^`\n]*`", "", prose(path))):
        if re.match(r"\w+:", link):
            continue
        name, _, anchor = unquote(link).partition("#")
        target = path.parent / name if name else path
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield f"{path.name}: {link}"


def test_every_link_resolves():
    pages = [*ROOT.glob("*.md"), *sorted(DOCS.glob("*.md"))]
    assert [link for page in pages for link in broken_links(page)] == []


def test_a_planted_broken_link_is_caught(tmp_path):
    (tmp_path / "b.md").write_text("# Blender's `pose`\n\n```sh\n# Comment\n```\n")
    (tmp_path / "a.md").write_text(
        "# Top\n[a](#top) [b](b.md#blenders-pose) [c](https://example.org) `x[0](y)`\n"
        "[d](c.md) [`e`](b.md#comment) ![f](#bottom)\n"
    )
    assert list(broken_links(tmp_path / "a.md")) == [
        "a.md: c.md",
        "a.md: b.md#comment",
        "a.md: #bottom",
    ]
