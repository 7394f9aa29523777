"""Each option and keyword in GNU ld's --help is implemented, without effect, or rejected by name.

The last two groups must be in the tables in docs/ld-options.md.
"""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

LINKER = [os.environ["LODE"], "ld"]
MANUAL = (Path(__file__).resolve().parents[2] / "docs/ld-options.md").read_text()
NAME = r"--?[A-Za-z()][\w-]*"


def read_help(linker):
    return subprocess.run([*linker, "--help"], capture_output=True, text=True, check=True).stdout


def parse_options(help_text):
    """Returns the description of each option, by its name without dashes, or as "z KEYWORD"."""
    options = {}
    for line in re.findall(r"(?m)^  -.*(?:\n {20,}\S.*)?", help_text):
        forms, description = (re.split(r"\s{2,}", line.strip(), maxsplit=1) + [""])[:2]
        keyword = re.match(r"-z ([a-z][\w-]*)", forms)
        if keyword and keyword[1] == "x86-64-":
            names = [f"z x86-64-{level}" for level in ("baseline", "v2", "v3", "v4")]
        elif keyword:
            names = ["z " + keyword[1]]
        else:
            names = [name.lstrip("-") for name in re.findall(rf"(?:^|, )({NAME})", forms)]
        options.update(dict.fromkeys(names, description))
    return options


def read_manual_table(heading):
    section = MANUAL.split(f"## {heading}\n")[1].split("\n## ")[0]
    cells = re.findall(r"(?m)^\| (`.*?) \|", section)
    return {name for cell in cells for name in re.findall(r"`-+((?:z )?[\w-]+)`", cell)}


def format_arguments(name):
    return ["-z", name[2:]] if name.startswith("z ") else [("--" if name[1:] else "-") + name]


class OptionCoverageTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.reference = parse_options(read_help(["ld.bfd"]))
        cls.accepted = parse_options(read_help(LINKER))

    def run_linker(self, name):
        with tempfile.TemporaryDirectory() as directory:
            return subprocess.run([*LINKER, *format_arguments(name), "value"], cwd=directory,
                                  capture_output=True, text=True).stderr

    def test_reference_help_is_parsed(self):
        self.assertGreater(len(self.reference), 300)
        self.assertLessEqual({"dT", "(", "no-warn-rwx-segments", "z now", "z call-nop"},
                             set(self.reference))

    def test_listed_options_are_recognized(self):
        for name in set(self.accepted) - {"z"}:
            self.assertNotRegex(self.run_linker(name), "unrecognized|ambiguous|not support -", name)

    def test_other_options_are_rejected_with_a_reason(self):
        rejected = read_manual_table("Rejected options")
        self.assertEqual(set(self.reference) - set(self.accepted) - rejected, set())
        for name in rejected:
            self.assertRegex(self.run_linker(name), rf"does not support -+{name}: \w+")

    def test_options_without_effect_are_documented(self):
        ignored = {name for name, text in self.accepted.items() if text == "no effect"}
        self.assertEqual(ignored - {"ctf-share-types"}, read_manual_table("Options without effect"))


if __name__ == "__main__":
    unittest.main()
