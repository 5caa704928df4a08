# The front door. Each target installs what it lacks, so a bare Debian 12 machine needs only make.
BUILD ?= build
PREFIX ?= /usr/local

.PHONY: all configure demo test lint format dev install clean

all: configure
	@cmake --build $(BUILD) --target weir

configure:
	@scripts/install-packages build
	@test -f $(BUILD)/build.ninja || cmake -S . -B $(BUILD) -G Ninja -DWEIR_TESTS=OFF --log-level=WARNING

demo: all
	@rm -rf $(BUILD)/demo
	@$(BUILD)/weir demo $(BUILD)/demo

test: all
	@scripts/install-packages test
	@cmake -B $(BUILD) -DWEIR_TESTS=ON --log-level=WARNING >/dev/null
	@cmake --build $(BUILD) --target unit_tests
	ctest --test-dir $(BUILD) --output-on-failure -j2
	WEIR=$(BUILD)/weir $$(scripts/python-env test)/bin/pytest -n 3 -q -rs tests

lint:
	@scripts/lint $(BUILD)

format:
	@scripts/install-packages lint
	git ls-files -co --exclude-standard '*.cpp' '*.h' | xargs clang-format-19 -i
	$$(scripts/python-env lint)/bin/ruff format -q .

# For working on Weir: compiles file by file into build/dev. T names other targets, as in T=log_test.
dev:
	@scripts/install-packages build test
	@test -f build/dev/build.ninja || cmake -S . -B build/dev -G Ninja -DWEIR_DEV=ON --log-level=WARNING
	@cmake --build build/dev --target $(or $(T),weir)

install: all
	cmake --install $(BUILD) --prefix $(PREFIX)

clean:
	rm -rf $(BUILD)
