# Each target sets up all it needs, given Python 3.11 or later and a C++20 compiler.
# The package is installed into $(VENV), and again whenever a source file changes.

PYTHON ?= python3
VENV ?= .venv
CONSTRAINTS ?= constraints.txt
WERROR ?= OFF
JOBS ?= auto
DATA ?= build/corpora

BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)
unexport PYTHONPATH
# Without compiled bytecode, isotok and Ray start several times slower.
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python \
	--constraint $(CONSTRAINTS)
SOURCES := $(shell find trainer core -name __pycache__ -prune -o -name '_core.*' -o -type f -print)
SITE_PACKAGES := import sysconfig; print(sysconfig.get_path("purelib"))
OFFLINE := unshare --net sh -c 'ip link set lo up && exec "$$@"' -
NATIVE := $(shell find core tests -name '*.[ch]pp')

.PHONY: quickstart install test test-runtimes test-torch test-infrastructure test-golden test-arm
.PHONY: test-lowest arm-tools lint golden sanitize constraints clean
.DELETE_ON_ERROR:
.PRECIOUS: $(VENV)/.group-%

## Train on this machine's Python standard library, on an embedded Ray, and show the result.
quickstart: install
	@mkdir -p build
	@ln -sfn "$$($(BIN)/python -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')" build/stdlib
	$(BIN)/isotok train configs/quickstart.yaml
	$(BIN)/isotok encode out/quickstart 'def greet(name): return f"Hello, {name}!"'

install: $(VENV)/.isotok

## The tests that need no cluster, browser or download. ARGS goes to pytest.
test: install $(VENV)/.group-test
	$(BIN)/pytest -q -n $(JOBS) --dist worksteal $(ARGS)

## The tests that need tokenizers 1.x or llama.cpp. micromamba installs the latter from conda-forge.
test-runtimes: $(BIN)/llama-tokenize
	$(MAKE) test ARGS="-m runtimes $(ARGS)"

## The tests that need PyTorch. Their environment adds the `torch` group on top of $(VENV).
test-torch: install $(VENV)/.group-test $(VENV)-torch/.group
	$(VENV)-torch/bin/python -m pytest -q -m torch $(ARGS)

## The tests on real servers, hosts and Slurm. They run as root, in a network with no way out.
test-infrastructure: install $(VENV)/.group-test $(BIN)/weed
	$(OFFLINE) $(BIN)/pytest -q -m infrastructure $(ARGS)

LOWEST := $(abspath $(VENV))-lowest

## Train, tokenize, and read hf:// and https:// with the lowest versions that pyproject.toml allows,
## and with no Ray. It runs as root, and reuses the build in $(VENV).
test-lowest: install $(LOWEST)/.dependencies
	rm -rf $(LOWEST)/lib/python*/site-packages/isotok*
	cp -r $(BIN)/../lib/python*/site-packages/isotok* $(LOWEST)/lib/python*/site-packages/
	$(OFFLINE) $(LOWEST)/bin/python -m pytest -q -m '' tests/storage/test_urls.py \
		tests/engine/test_without_ray.py $(ARGS)
	$(LOWEST)/bin/python -m pytest -q tests/end_to_end/test_same_bytes.py -k golden_hashes

## The tests with one marker of pyproject.toml, such as `make test-cluster`.
## `make test-release` and `make benchmark-release` build each release under build/releases/.
test-%: install $(VENV)/.group-test
	$(BIN)/pytest -q -m $* $(ARGS)

## Only the golden hashes, which need no other trainer installed.
test-golden: install
	@$(INSTALL) pytest
	$(BIN)/pytest -q tests/end_to_end/test_same_bytes.py -k golden_hashes

lint: install $(VENV)/.group-test $(VENV)/.group-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/clang-format --dry-run --Werror $(NATIVE)
	cp $(BIN)/../lib/python*/site-packages/isotok/_core.pyi trainer/isotok/
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

## One script of benchmarks/, such as `make benchmark-training`, on the corpora in $(DATA).
benchmark-%: install $(VENV)/.group-benchmark
	$(BIN)/python -m benchmarks.$* $(DATA) $(ARGS)

benchmark-training: $(BIN)/spm_train

## Record today's output as the golden hashes. For an existing config, that is a breaking change.
golden: install $(VENV)/.group-test
	$(BIN)/python -m tests.helpers.golden

## Fuzz the inner loops under AddressSanitizer and UBSan.
sanitize: sanitize-fuzz sanitize-fuzz-encoding

sanitize-%: build/sanitize/%
	$<

SANITIZE := -std=c++20 -O1 -g1 -Icore -pthread -ffp-contract=off -fno-omit-frame-pointer \
	-fsanitize=address,undefined -fno-sanitize-recover=all
FUZZED := $(wildcard tests/native/*.cpp $(patsubst %,core/%/*.cpp,scan count merge corpus))
ENCODING := $(wildcard tests/native/encoding/*.cpp $(patsubst %,core/%/*.cpp,text encode unigram))

build/sanitize/fuzz: $(FUZZED:%.cpp=build/sanitize/%.o)
build/sanitize/fuzz-encoding: $(ENCODING:%.cpp=build/sanitize/%.o)
build/sanitize/fuzz build/sanitize/fuzz-encoding:
	$(CXX) $(SANITIZE) $^ -o $@

build/sanitize/%.o: %.cpp $(filter %.hpp,$(NATIVE))
	@mkdir -p $(@D)
	$(CXX) $(SANITIZE) -c $< -o $@

ARM := $(abspath build/arm)
# This is the core of AWS Graviton 2. The default one signs pointers, which is slow to emulate.
QEMU := qemu-aarch64 -cpu neoverse-n1 -L /usr/aarch64-linux-gnu

## Build for 64-bit Arm, and run the fuzzers and the golden hashes under QEMU. It needs Debian and
## micromamba, and root if the cross compiler or QEMU is missing.
test-arm: $(ARM)/.isotok
	$(QEMU) $(ARM)/core/fuzz 2000
	$(QEMU) $(ARM)/core/fuzz-encoding 400
	$(ARM)/bin/emulated-python -m pytest -q tests/end_to_end/test_same_bytes.py -k golden_hashes $(ARGS)

arm-tools: $(ARM)/bin/python
	@command -v aarch64-linux-gnu-g++ >/dev/null && command -v qemu-aarch64 >/dev/null || { \
		echo "Installing the cross compiler and QEMU" && apt-get update -qq && \
		DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends \
			g++-aarch64-linux-gnu qemu-user >/dev/null; }

# It has the version of our own Python, which can then compile its bytecode at full speed.
$(ARM)/bin/python:
	micromamba create --quiet --yes --prefix $(ARM) --platform linux-aarch64 \
		--override-channels --channel conda-forge \
		python=$$($(PYTHON) -c 'import sysconfig; print(sysconfig.get_python_version())')

# This script is also sys.executable, so the kernel is never asked to start an Arm program.
$(ARM)/bin/emulated-python: | arm-tools
	@printf '#!/bin/sh\nPYTHONPATH=%s exec %s -0 "$$0" %s "$$@"\n' \
		$(ARM)/packages '$(QEMU)' $(ARM)/bin/python >$@
	@chmod +x $@

# The golden hashes need no Ray.
$(ARM)/.dependencies: $(ARM)/bin/emulated-python $(VENV)/.dependencies
	@echo "Installing dependencies for Arm"
	@echo ray | $(INSTALL) --target $(ARM)/packages --python-platform aarch64-manylinux_2_28 \
		--only-binary :all: --requirements pyproject.toml --excludes - nanobind pytest
	@touch $@

$(ARM)/.isotok: $(ARM)/.dependencies CMakeLists.txt $(SOURCES) $(NATIVE)
	@echo "Building isotok for Arm"
	@$(BIN)/cmake -S . -B $(ARM)/core -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Release \
		-DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DPython_EXECUTABLE=$(ARM)/bin/emulated-python \
		-DISOTOK_WERROR=ON -DISOTOK_FUZZERS=ON
	@$(BIN)/cmake --build $(ARM)/core --target _core fuzz fuzz-encoding -- --quiet
	@rm -rf $(ARM)/packages/isotok
	@cp -r trainer/isotok $(ARM)/packages/
	@cp $(ARM)/core/_core.*.so $(ARM)/packages/isotok/
	@$(BIN)/python -m compileall -q $(ARM)/packages/isotok
	@touch $@

## Pin what pyproject.toml now needs. Pins that still fit stay; ARGS=--upgrade moves them.
constraints: $(VENV)/.uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml --group build --group test --group lint --group benchmark --group torch \
		-o constraints.txt $(ARGS)

clean:
	rm -rf $(VENV) $(VENV)-torch $(LOWEST) build dist

$(VENV)/.uv:
	@echo "Making a virtual environment in $(VENV)"
	@$(PYTHON) -m venv $(VENV)
	@$(BIN)/python -m pip install --quiet --constraint $(CONSTRAINTS) uv
	@touch $@

$(BIN)/llama-tokenize: | $(VENV)/.uv
	micromamba create --quiet --yes --prefix $(abspath $(VENV))/llama.cpp \
		--override-channels --channel conda-forge 'llama.cpp=9222=cpu*'
	ln -sf ../llama.cpp/bin/llama-tokenize $@

$(BIN)/weed: | $(VENV)/.uv
	micromamba create --quiet --yes --prefix $(abspath $(VENV))/seaweedfs \
		--override-channels --channel conda-forge seaweedfs=4.18
	ln -sf ../seaweedfs/bin/weed $@

SPM := $(abspath $(VENV))/sentencepiece

# Only this program has SentencePiece's faster Unigram trainer. The Python package refuses its flag.
$(BIN)/spm_train: | $(VENV)/.dependencies
	micromamba create --quiet --yes --prefix $(SPM) --override-channels --channel conda-forge \
		flatbuffers libabseil libprotobuf
	$(BIN)/python -m pip download --quiet --no-deps --no-binary sentencepiece --dest $(SPM) \
		--constraint $(CONSTRAINTS) sentencepiece
	tar -xf $(SPM)/sentencepiece-*.tar.gz -C $(SPM) --strip-components 1
	$(BIN)/cmake -S $(SPM)/sentencepiece -B $(SPM)/build -G Ninja -DCMAKE_BUILD_TYPE=Release \
		-DCMAKE_PREFIX_PATH=$(SPM) -DSPM_ABSL_PROVIDER=package -DSPM_PROTOBUF_PROVIDER=package \
		-DSPM_ENABLE_LITE=OFF -DSPM_ENABLE_SHARED=OFF -DSPM_FLATC_EXECUTABLE=$(SPM)/bin/flatc \
		-DFETCHCONTENT_FULLY_DISCONNECTED=ON -DFETCHCONTENT_SOURCE_DIR_FLATBUFFERS=$(SPM)/include
	$(BIN)/cmake --build $(SPM)/build --target spm_train
	ln -sf $(SPM)/build/src/spm_train $@

$(VENV)/.dependencies: $(VENV)/.uv pyproject.toml $(CONSTRAINTS)
	@echo "Installing dependencies"
	@$(INSTALL) --requirements pyproject.toml --group build
	@touch $@

$(VENV)/.group-%: $(VENV)/.dependencies
	@echo "Installing the $* tools"
	@$(INSTALL) --group $*
	@touch $@

$(LOWEST)/.dependencies: $(VENV)/.uv pyproject.toml
	@echo "Installing the lowest versions"
	@$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	@echo ray | $(BIN)/uv pip install --quiet --python $(LOWEST)/bin/python --only-binary :all: \
		--resolution lowest-direct --requirements pyproject.toml --excludes - 'pytest>=8.4'
	@touch $@

# pip installs PyTorch, so that the user's pip settings can choose a build for the CPU.
$(VENV)-torch/.group: $(VENV)/.dependencies
	@echo "Installing the torch tools"
	@$(PYTHON) -m venv $(@D)
	@$(@D)/bin/python -m pip install --quiet --no-compile --constraint $(CONSTRAINTS) torch
	@$(BIN)/uv pip install --quiet --python $(@D)/bin/python --constraint $(CONSTRAINTS) --group torch
	@$(BIN)/python -c '$(SITE_PACKAGES)' > "$$($(@D)/bin/python -c '$(SITE_PACKAGES)')/shared.pth"
	@touch $@

$(VENV)/.isotok: $(VENV)/.dependencies CMakeLists.txt $(SOURCES)
	@echo "Building isotok"
	@$(INSTALL) --no-deps --no-build-isolation --reinstall . \
		-C build-dir=$(BIN)/../build -C cmake.define.ISOTOK_WERROR=$(WERROR)
	@touch $@
