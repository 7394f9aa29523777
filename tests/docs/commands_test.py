"""Runs the commands that the README and the docs show, and compares their output.

Each page gets an empty directory with examples/ and build/. A fenced block right after "`NAME`:" is
written to that file. In a console block, "$ " starts a command and the lines after it are its
output, where "..." stands for any lines and numbers may differ. A comment "<!-- $ COMMAND -->"
prepares something without showing it.
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["LODE"]).parent
PIECE = re.compile(r"(?ms)^`(?P<name>[\w./-]+)`:\n\n```\w*\n(?P<contents>.*?)^```$"
                   r"|^```console\n(?P<session>.*?)^```$|^<!-- \$ (?P<hidden>.*?) -->$")
MARK = "end of the command\n"


def without_numbers(text):
    text = re.sub(r"\b(0x)?[0-9a-f]*\d[0-9a-f]*\b|\b[a-f]{2}\b", "0", text)
    return re.sub(r"[ \t▏▎▍▌▋▊▉█]+", " ", text).replace(" \n", "\n")


def matches(expected, got):
    parts = [re.escape(part) for part in re.split(r"(?m)^\.\.\.\n", without_numbers(expected))]
    return re.fullmatch(r"(?:.*\n)*?".join(parts), without_numbers(got))


def steps(page):
    for piece in PIECE.finditer(page.read_text()):
        if piece["name"]:
            yield f"printf %s {shlex.quote(piece['contents'])} >{piece['name']}", ""
        elif piece["hidden"]:
            yield piece["hidden"], ""
        else:
            yield from re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", piece["session"])


def check(page):
    """A command that shows no output must succeed. One that shows some may be meant to fail."""
    todo = list(steps(page))
    script = "".join(f"{{ {command}\n}} 2>&1 {'' if expected else '|| echo failed'}\n"
                     f"echo -n '{MARK}'\n" for command, expected in todo)
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "examples").symlink_to(ROOT / "examples")
        Path(directory, "include").symlink_to(ROOT / "include")
        Path(directory, "build").symlink_to(BUILD)
        environment = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}", "MAKEFLAGS": "",
                       "XDG_CACHE_HOME": directory}
        output = subprocess.run(["bash", "-c", script], cwd=directory, env=environment, text=True,
                                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE).stdout
    for (command, expected), got in zip(todo, output.split(MARK)[:-1], strict=True):
        if not matches(expected, got):
            yield f"{page.name}: $ {command}\n--- shown\n{expected}--- got\n{got}"


def check_links(page):
    for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        path = page.parent / target if target else page
        headings = re.findall(r"(?m)^#+ (.*)", path.read_text()) if anchor and path.exists() else []
        anchors = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
        if not path.exists() or (anchor and anchor not in anchors):
            yield f"{page.name}: the link to {target}#{anchor} leads nowhere"


pages = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
assert sum(len(list(steps(page))) for page in pages) > 20
sys.exit("\n".join(fault for page in pages for fault in (*check(page), *check_links(page))) or None)
