"""Runs each page's `python` examples, in order. One that needs a GPU is fenced as `py`."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = {
    page: re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S)
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}


@pytest.mark.parametrize("page", [page for page in PAGES if PAGES[page]], ids=lambda page: page.name)
def test_examples_run_and_print_what_they_say(page, capsys):
    code = "".join(PAGES[page])
    exec(compile(code, page, "exec"), {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"^print\(.*  # (.*?)(?:;.*)?$", code, re.M)
