#!/bin/bash
# C++ with threads, thread_local and exceptions, the same at any thread count.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

cat >main.cc <<'END'
#include <iostream>
#include <stdexcept>
#include <thread>
thread_local std::string name = "main";
int main() {
    std::thread([] {
        name = "worker";
        try { throw std::runtime_error(name); } catch (std::exception &e) { std::cout << e.what(); }
    }).join();
    std::cout << ' ' << name << '\n';
}
END
g++ -g -c main.cc
# A libstdc++ that was built for glibc before 2.34 refers to the pthread functions weakly, and a weak
# reference extracts no member from libc.a, with any linker. GCC then adds -u options, but only
# under -static.
threads=(-pthread -u pthread_create -u pthread_join)
for kind in -pie -static-pie -static; do
    link_with g++ main.o "${threads[@]}" "$kind" -Wl,--gc-sections,--threads=1
    assert_output "worker main" ./program
done
mv program first
link_with g++ main.o "${threads[@]}" -static -Wl,--gc-sections,--threads=5
cmp first program
