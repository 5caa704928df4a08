# The front door. Each target installs what it lacks, so a bare Debian 12 machine needs only make.
BUILD ?= build
PREFIX ?= /usr/local

.PHONY: all configure demo test test-cluster test-outside bench lint format dev install clean
.PHONY: reference package wheel fuzz sanitize game-day soak

all: configure
	@cmake --build $(BUILD) --target libraries weir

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
	WEIR=$(BUILD)/weir $$(scripts/python-env test)/bin/pytest -n 3 -q -rs tests/program

# Starts Kafka, Kafka Connect, PostgreSQL and emulators of three clouds on loopback. WEIR_CLUSTER names running ones.
test-cluster: all
	@scripts/install-packages test
	@cmake -B $(BUILD) -DWEIR_TESTS=ON --log-level=WARNING >/dev/null
	@cmake --build $(BUILD) --target store_test control_test lineage_test outbound_test
	WEIR=$(BUILD)/weir $$(scripts/python-env cluster)/bin/pytest -q -rs tests/cluster

# Against Airflow, a schema registry, PgBouncer and two S3 servers, which take long to install.
test-outside: all
	@scripts/install-packages test kafka outside
	WEIR=$(BUILD)/weir $$(scripts/python-env cluster)/bin/pytest -q -rs tests/outside

# B names benchmarks and options, as in B="scan --scale 0.1".
bench: all
	@scripts/install-packages bench
	@python3 -m bench --weir $(BUILD)/weir --out $(BUILD)/bench $(B)

# docs/game-day.md describes these two. They take SEED=7; SHORT=1 and ACTS="restore"; DURATION=10m.
game-day: all
	@scripts/install-packages game-day
	@rm -rf $(BUILD)/game-day
	@$$(scripts/python-env cluster)/bin/python -m gameday $(BUILD)/weir $(BUILD)/game-day \
	  $(if $(SEED),--seed $(SEED)) $(if $(SHORT),--short) $(if $(ACTS),--acts $(ACTS))

soak: all
	@scripts/install-packages game-day
	@rm -rf $(BUILD)/soak
	@python3 -m gameday.soak $(BUILD)/weir $(BUILD)/soak $(if $(SEED),--seed $(SEED)) $(if $(DURATION),--duration $(DURATION))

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
	@cmake --build build/dev --target libraries $(or $(T),weir)

reference: all
	@cmake --build $(BUILD) --target reference

install: reference
	@cmake --install $(BUILD) --prefix $(PREFIX) >/dev/null
	@echo "Installed $(DESTDIR)$(PREFIX)/bin/weir"

package: reference
	@scripts/package $(BUILD)

wheel: all
	@scripts/wheel $(BUILD)

fuzz:
	@scripts/fuzz

sanitize:
	scripts/sanitize address
	scripts/sanitize thread

clean:
	rm -rf $(BUILD)
