"""lode explain file: its facts, its reasons for a refusal, and its page in a real browser."""

import html
import json
import os
import pty
import random
import re
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

LODE = os.environ["LODE"]
ODD_NAME = '</template><img src=x onerror="document.title=1">&lt;\x1b[2J'

BARE = "-static -nostdlib -e main -Wl,--unresolved-symbols=ignore-all"
PATCHED = "-m32 -fno-pic -shared"

SOURCE = """\
#include <stdio.h>
char large_buffer[100000];
int counts[300] = {1};
__thread int own[50];
int main(void) { return puts(large_buffer) + counts[own[0]] < 0; }
"""

# It runs in the page, and leaves what it saw in the document.
VISITOR = """<script>{
const select = selector => [...document.querySelectorAll(selector)];
const point = element => element.dispatchEvent(new PointerEvent("pointerover", {bubbles: true}));
const row = name => select("#file .row").find(r => r.querySelector("span").textContent === name);
const lit = () => select(".row.lit").map(r => r.closest("#file, #memory").id + " " +
                                              r.querySelector("span").textContent);
const search = text => {
    document.getElementById("search").value = text;
    document.getElementById("search").dispatchEvent(new Event("input"));
    return select("#found code").map(code => code.textContent);
};
const seen = {first: lit()};
point(row(".data"));
seen.pointed = lit();
seen.ribbons = select("#ribbons .lit").length;
seen.about = select("#about > :not([hidden])").map(part => part.textContent);
row(".rodata").click();
point(document.body);
seen.kept = lit();
seen.largest = search("")[0];
seen.digits = search("100000");
seen.odd = search("<img src=x onerror=\\"document.title=1\\">");
seen.found = search("LARGE_b");
point(select("#found li")[0]);
seen.home = lit();
seen.images = document.images.length;
seen.title = document.title;
document.body.replaceChildren("SEEN" + JSON.stringify(seen) + "SEEN");
}</script>"""


def run_checked(*command):
    return subprocess.run(command, check=True, capture_output=True).stdout


def explain(*args):
    return subprocess.run([LODE, "explain", "file", *args], capture_output=True, timeout=60)


def read_facts(path):
    return json.loads(explain("--json", path).stdout)


def build(name, flags=""):
    run_checked("gcc", "a.c", "-o", name, *flags.split())
    return name


def load_header_offsets(data):
    start, count = struct.unpack_from("<Q", data, 32)[0], struct.unpack_from("<H", data, 56)[0]
    return [place for place in range(start, start + 56 * count, 56) if data[place] == 1]


def patched(*changes):
    data = bytearray(Path("a").read_bytes())
    for offset, value in changes:
        struct.pack_into("<Q", data, offset, value)
    Path("patched").write_bytes(data)
    return "patched"


def setUpModule():
    directory = tempfile.TemporaryDirectory()
    unittest.addModuleCleanup(directory.cleanup)
    os.chdir(directory.name)
    Path("a.c").write_text(SOURCE)
    build("a")
    filler = "x" * len(ODD_NAME)
    run_checked("objcopy", f"--add-symbol={filler}=.data:0", f"--rename-section=.comment={filler}",
                "a", "odd")
    Path("odd").write_bytes(Path("odd").read_bytes().replace(filler.encode(), ODD_NAME.encode()))


class Facts(unittest.TestCase):
    def test_segments_are_those_of_the_program_headers(self):
        table = run_checked("readelf", "-lW", "a").decode()
        rows = re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+) (\w+)", table)
        keys = ("offset", "address", "file_size", "memory_size")
        self.assertEqual([[segment[key] for key in keys]
                          for segment in read_facts("a")["segments"]],
                         [[int(number, 16) for number in row] for row in rows])

    def test_parts_cover_the_file_and_the_memory(self):
        bare = patched((40, 0), (56, struct.unpack_from("<H", Path("a").read_bytes(), 56)[0]))
        for path in ("a", bare, build("static", "-static"), build("a32", "-m32")):
            found = read_facts(path)
            for key in ("offset", "address"):
                ranges = sorted((part[key], part[key] + part["size"])
                                for part in found["parts"] if key in part)
                for (_, end), (start, _) in zip(ranges, ranges[1:]):
                    self.assertIn(start - end, range(64), (path, key, end))
                if key == "offset":
                    self.assertEqual((ranges[0][0], ranges[-1][1]), (0, found["file_size"]))
                else:
                    self.assertEqual((ranges[0][0] % 4096, ranges[-1][1] % 4096), (0, 0))

    def test_diagram(self):
        result = explain("a")
        text = result.stdout.decode()
        self.assertEqual(result.returncode, 0)
        for pattern in (r"a dynamic, position-independent program for x86-64", r"▶  r-x ",
                        r"│ \.text .* ◀ entry", r"\n {5,}│ \.bss +97\.\d KiB .* zero-filled",
                        r"\.dynamic .* read-only after start-up", r"0x\w+ +padding",
                        r"entry point +0x\w+ _start, after /lib64/ld-linux",
                        r"libraries +libc.so.6 +/.*/libc.so.6",
                        r"largest +97\.7 KiB  large_buffer\n +1\.2 KiB  counts\n"):
            self.assertRegex(text, pattern)

    def test_hardening(self):
        for flags, answers in {"-Wl,-z,relro,-z,now": ["yes", "yes", "full", "no"],
                               "-no-pie -Wl,-z,execstack": ["no", "no", "partial", "no"],
                               BARE + " -Wl,-N,-z,norelro": ["no", "yes", "no", "yes"],
                               PATCHED: ["yes", "yes", "partial", "briefly"]}.items():
            found = read_facts(build("hard", flags))["hardening"]
            self.assertEqual(list(found.values()), answers, flags)

    def test_load_addresses_of_a_kernel(self):
        Path("high.ld").write_text("SECTIONS { .text 0x80200000 : AT(0x200000) { *(.text) } }")
        Path("high.s").write_text(".globl _start\n_start: hlt\n")
        run_checked("as", "-mx86-used-note=no", "high.s", "-o", "high.o")
        run_checked("ld", "-n", "-T", "high.ld", "high.o", "-o", "high")
        self.assertRegex(explain("high").stdout.decode(), "1 B, loaded at 0x200000\n.*0x80200000")

    def test_many_sections_stay_a_small_diagram(self):
        Path("many.s").write_text("".join(f'.section .{kind}.{number},"{flags}"\n.byte 1\n'
                                          for number in range(35000)
                                          for kind, flags in (("text", "ax"), ("data", "aw"))))
        run_checked("as", "many.s", "-o", "many.o")
        self.assertLess(explain("many.o").stdout.count(b"\n"), 30)

    def test_colours_only_for_a_terminal_that_wants_them(self):
        def on_terminal(**variables):
            actual_line, expected_line = pty.openpty()
            command = [LODE, "explain", "file", "a"]
            with subprocess.Popen(command, stdout=expected_line, env=variables) as process:
                start = os.read(actual_line, 100)
                process.kill()
            os.close(actual_line)
            os.close(expected_line)
            return start
        self.assertIn(b"\x1b[", on_terminal(TERM="xterm"))
        self.assertNotIn(b"\x1b", on_terminal(TERM="xterm", NO_COLOR="1"))
        self.assertNotIn(b"\x1b", explain("odd").stdout)


class Refusals(unittest.TestCase):
    def test_why_a_file_would_not_load(self):
        data = Path("a").read_bytes()
        code, constants = load_header_offsets(data)[1:3]
        Path("short").write_bytes(data[:9000])
        build("needy", "-Wl,--no-as-needed ./" + build("gone.so", "-shared -fPIC"))
        os.remove("gone.so")
        for make, reason in [
                (lambda: "short", "truncated"),
                (lambda: build("a.o", "-c"), "not linked yet"),
                (lambda: build("lost", "-Wl,-I,/no/loader"), "/no/loader, is not on this machine"),
                (lambda: "needy", "It needs ./gone.so, which is not found"),
                (lambda: patched((24, 0x2000)), "in segment 3, which is read only"),
                (lambda: patched((24, 0x999999)), "in none of the segments"),
                (lambda: patched((constants + 16, 0x1008)), "Segments 2 and 3 overlap"),
                (lambda: patched((code + 40, 1)), "do not fit in its 1 bytes")]:
            with self.subTest(reason):
                result = explain(make())
                self.assertEqual(result.returncode, 1)
                self.assertIn(reason, " ".join(result.stdout.decode().split()))

    def test_separate_debug_information_is_no_program(self):
        for path in build("full", "-g"), build("full.so", "-g -shared -fPIC"):
            run_checked("objcopy", "--only-keep-debug", path, "debug")
            self.assertEqual(explain("debug").returncode, 1)
            found = read_facts("debug")
            self.assertIn("separate debug information", found["description"])
            self.assertIn("code and data were left out", found["faults"][0])
            self.assertEqual((found["segments"], found["hardening"]), ([], {}))

    def test_kernels_and_their_modules(self):
        Path("high.ld").write_text("SECTIONS { .text 0x40100000 : AT(0x100000) { *(.text*) } }")
        build("kernel", "-static -nostdlib -Wl,--unresolved-symbols=ignore-all,-e,0x100000 "
                        "-Wl,--build-id=none -T high.ld")
        self.assertIn("a boot loader can start it", read_facts("kernel")["faults"][0])
        run_checked("objcopy", "--rename-section", ".data=.gnu.linkonce.this_module",
                    build("a.o", "-c"), "a.ko")
        self.assertIn("a Linux kernel module", read_facts("a.ko")["description"])
        self.assertIn("insmod", read_facts("a.ko")["faults"][0])

    def test_json_of_what_cannot_be_read(self):
        Path("stump").write_bytes(b"\x7fELF\x09" + bytes(80))
        for path in "none", "a.c", "stump":
            self.assertEqual(explain("--json", path).returncode, 1)
            self.assertEqual(read_facts(path),
                             {"file": path, "faults": ["It cannot be read as an ELF file."]})

    def test_bad_requests(self):
        before = Path("a").read_bytes()
        for args, message in {"": "no file is named", "a a": "one file", "none": "cannot open",
                              "a.c --html page": "not an ELF file: it is text",
                              "a --html ./a": "would replace", "a --html no/page": "cannot write",
                              "a --json --html page": "either"}.items():
            result = explain(*args.split())
            self.assertEqual(result.returncode, 1)
            self.assertIn(message, result.stderr.decode())
        self.assertEqual(Path("a").read_bytes(), before)
        self.assertFalse(Path("page").exists())

    def test_random_corruption_never_crashes(self):
        rng = random.Random(3)
        original = Path("a").read_bytes()
        places = [*range(4, 900), *range(len(original) - 2000, len(original))]
        for _ in range(int(os.environ.get("ROUNDS", 60)) * 4):
            data = bytearray(original)
            for offset in rng.choices(places, k=rng.choice([2, 8, 40])):
                data[offset] = rng.choice([0, 255, rng.randrange(256)])
            Path("corrupt").write_bytes(data)
            result = explain("corrupt", *rng.choice([[], ["--json"], ["--html", "corrupt.html"]]))
            self.assertEqual(result.returncode, b": error: " in result.stderr, result.stderr)
            self.assertNotIn(b"runtime error", result.stderr)
            self.assertNotIn(b"Sanitizer", result.stderr)


class Page(unittest.TestCase):
    def test_in_a_browser(self):
        self.assertEqual(explain("odd", "--html", "odd.html").returncode, 0)
        Path("visited.html").write_bytes(Path("odd.html").read_bytes() + VISITOR.encode())
        document = run_checked("chromium", "--headless", "--disable-gpu", "--disable-quic",
                               "--disable-background-networking", "--disable-component-update",
                               "--disable-sync", "--no-first-run",
                               f"--user-data-dir={Path('profile').resolve()}",
                               *(["--no-sandbox"] if os.geteuid() == 0 else []),
                               "--dump-dom", Path("visited.html").resolve().as_uri()).decode()
        seen = json.loads(html.unescape(document.split("SEEN")[1]))
        (about,) = seen.pop("about")
        self.assertRegex(about, r"^\.dataVariables that start with a value.*read and write")
        self.assertEqual(seen, {
            "first": ["file .text", "memory .text"], "pointed": ["file .data", "memory .data"],
            "ribbons": 1, "kept": ["file .rodata", "memory .rodata"], "largest": "large_buffer",
            "digits": [], "odd": [ODD_NAME.replace("\x1b", "^[")], "found": ["large_buffer"],
            "home": ["memory .bss"], "images": 0, "title": "How odd loads"})


if __name__ == "__main__":
    unittest.main()
