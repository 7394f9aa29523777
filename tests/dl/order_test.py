"""Random graphs of libraries, opened and closed at random: constructors, destructors and symbols
must come in glibc's order. usage: order_test.py [COUNT [FIRST_SEED]]"""

import os
import random
import subprocess
import sys
import tempfile

SIZE = 7
LIBRARY = """
#include <stdio.h>
int shared(void) { return NUMBER; }
int ask(void) { return shared(); }
__attribute__((constructor)) static void start(void) { printf("+%d ", NUMBER); }
__attribute__((destructor)) static void stop(void) { printf("-%d ", NUMBER); }
"""
PROGRAM = r"""
#include <dlfcn.h>
#include <stdio.h>
static void early(void) { printf("early "); }
__attribute__((section(".preinit_array"), used)) static void (*first)(void) = early;
__attribute__((constructor)) static void start(void) { printf("+main "); }
__attribute__((destructor)) static void stop(void) { printf("-main\n"); }
int main(int count, char **words) {
    void *handles[10][40]; int depths[10] = {0};
    while (*++words) {
        char action = words[0][0], name[] = "libN.so"; int n = (name[3] = words[0][1]) - '0';
        printf("\n%s: ", *words);
        if (action == 'c') { if (depths[n]) dlclose(handles[n][--depths[n]]); continue; }
        int mode = action == 'g' ? RTLD_GLOBAL : action == 'n' ? RTLD_NOLOAD
                 : action == 'd' ? RTLD_DEEPBIND : 0;
        void *handle = dlopen(name, RTLD_LAZY | mode);
        if (handle) printf("%d", ((int (*)(void))dlsym(handles[n][depths[n]++] = handle, "ask"))());
    }
}
"""


def run(*words):
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout


def link(output, source, needs, *flags):
    run("gcc", source, "-o", output, "-L.", "-Wl,--no-as-needed,-rpath,$ORIGIN,-z,lazy", *flags,
        *(f"-l{need}" for need in needs))


def check(seed):
    choose = random.Random(seed)
    for number in range(SIZE):
        needs = choose.sample(range(number), choose.randint(0, min(number, 3)))
        link(f"lib{number}.so", f"{number}.o", needs, "-shared")
    link("program", "main.o", choose.sample(range(SIZE), choose.randint(0, 2)))
    for _ in range(8):
        steps = [choose.choice("oogdnccc") + str(choose.randrange(SIZE)) for _ in range(12)]
        expected = run("./program", *steps)
        got = run(os.environ["LODE"], "run", "--loader=own", "./program", *steps)
        assert got == expected, f"seed {seed}:\n{expected}\n{got}"


def main():
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 12
    first = int(sys.argv[2]) if len(sys.argv) > 2 else 0
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        sources = {f"{number}": (LIBRARY, f"-DNUMBER={number}") for number in range(SIZE)}
        for name, (text, flag) in {**sources, "main": (PROGRAM, "-w")}.items():
            subprocess.run(["gcc", "-xc", "-", "-c", "-fPIC", flag, "-o", f"{name}.o"], input=text,
                           text=True, check=True)
        for seed in range(first, first + count):
            check(seed)


main()
