# A few lines in front of CMake.
JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
MAKEFLAGS += --no-print-directory

.PHONY: all run test sanitize lint bench install deb clean

all:
	cmake -S . -B build --log-level=WARNING $(CMAKE_FLAGS)
	cmake --build build --parallel $(JOBS)

run:
	scripts/setup.sh build
	$(MAKE) all
	build/lode run examples/args.asm -l foo bar

test:
	scripts/setup.sh build test
	$(MAKE) all CMAKE_FLAGS="-DLODE_TESTS=ON $(CMAKE_FLAGS)"
	ctest --test-dir build --parallel $(JOBS) --output-on-failure

sanitize:
	scripts/setup.sh build test
	CC=clang-22 cmake -S . -B build-sanitize --log-level=WARNING -DLODE_SANITIZE=ON -DLODE_TESTS=ON \
		-DLODE_LTO=OFF $(CMAKE_FLAGS)
	cmake --build build-sanitize --parallel $(JOBS)
	ctest --test-dir build-sanitize --parallel $(JOBS) --output-on-failure $(CTEST_FLAGS)

lint:
	scripts/setup.sh build test lint
	JOBS=$(JOBS) scripts/lint.sh

bench: all
	python3 -B bench/all.py

install: all
	cmake --install build --strip --prefix "$(PREFIX)"

deb:
	scripts/setup.sh build -- dpkg-dev file
	$(MAKE) all
	cd build && cpack

clean:
	rm -rf build build-fuzz build-lint build-sanitize
