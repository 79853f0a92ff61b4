"""The manual's code samples run, and its links lead somewhere."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def samples():
    for page in PAGES:
        blocks = [
            code for language, code in FENCED.findall(page.read_text()) if language == "python"
        ]
        for number, code in enumerate(blocks, 1):
            yield pytest.param(code, id=f"{page.stem}-{number}")


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    titles = re.findall(r"^#+ (.*)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.graphs
@pytest.mark.parametrize("code", list(samples()))
def test_a_code_sample_runs_and_its_assertions_hold(code):
    namespace = {"__name__": "__main__"}
    exec(compile(code, "<sample>", "exec"), namespace)
    assert "torch_selectops" in namespace


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_link_has_a_target(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_chart_is_drawn_from_the_saved_results(tmp_path):
    command = ["-m", "benchmarks", "chart", "docs/peers.json", "--output", tmp_path / "speed.svg"]
    subprocess.run([sys.executable, *command], cwd=ROOT, check=True)
    assert (tmp_path / "speed.svg").read_text() == (ROOT / "docs" / "speed.svg").read_text()
