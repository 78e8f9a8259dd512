# Every target sets up what it needs in .toolchain/. docs/contributing.md describes them.

PYTHON ?= python3
# The version of the bpy wheel that stands in for Blender.
BPY ?= $(DEFAULT_BPY)
DEFAULT_BPY := 5.2
# The oldest that is supported and the newest, for test-versions.
OTHER_BPYS ?= 4.2.13 5.3
# On ARM Linux there is no bpy wheel, so Python, Embree and Blender come from the distribution.
SYSTEM ?= $(if $(filter Linux-aarch64,$(HOST)),1)
HOST := $(shell uname -s)-$(shell uname -m)
# The command of a real Blender, to use in place of the wheel.
BLENDER ?= $(if $(SYSTEM),blender)
# For test-engines: the commands of Godot 4 and Chromium, and the folder of three.js.
GODOT ?= godot
CHROMIUM ?= chromium
THREE ?= /usr/share/javascript/three
PLATFORM ?= $(if $(filter Darwin-%,$(HOST)),macos_arm64,$(if $(filter %-aarch64,$(HOST)),linux_arm64,linux_x64))
# Arguments for pytest.
TESTS ?=
# Arguments for the benchmark, such as the sections to run.
BENCH ?=
MINUTES ?= 60

TOOLCHAIN := .toolchain
BOOTSTRAP := $(TOOLCHAIN)/bootstrap
ENV := $(TOOLCHAIN)/$(if $(SYSTEM),system,bpy-$(DEFAULT_BPY))
BPY_ENV := $(if $(BLENDER),$(ENV),$(TOOLCHAIN)/bpy-$(BPY))
BPY_WHEEL := $(if $(BLENDER),,$(BPY_ENV)/bpy.done)
RUN := PATH="$(CURDIR)/$(ENV)/bin:$$PATH"
TOOL := $(RUN) python -m tools
CMAKE := $(RUN) cmake -GNinja --log-level=WARNING -DCMAKE_PREFIX_PATH="$(CURDIR)/$(ENV)" \
	-DPython_EXECUTABLE="$(CURDIR)/$(ENV)/bin/python"
CTEST := $(RUN) ctest --output-on-failure --no-tests=error --test-dir
# Runs a module as `python -m` does, where bpy can be imported.
WITH_BPY := $(if $(BLENDER),$(TOOL).blender,$(BPY_ENV)/bin/python -m)
C_FILES := $(wildcard native/*/*.[ch] native/core/*/*.[ch] tests/*/*.[ch] bench/*.c)

export BLENDER GODOT CHROMIUM THREE
export PYTHONPATH := $(CURDIR)/build/site
export PIP_DISABLE_PIP_VERSION_CHECK := 1
export PIP_ROOT_USER_ACTION := ignore

.PHONY: setup module demo test test-slow test-core test-python bench zip index dist lint format \
	sanitize test-versions test-sequences test-engines test-here test-windows test-macos test-arm64 \
	test-without-avx2 settings-page clean
.NOTPARALLEL:
.SECONDARY:

module: $(ENV)/build.done
	$(CMAKE) -B build/native
	$(RUN) cmake --build build/native --target _core
	$(RUN) cmake --install build/native --prefix addon/core
	mkdir -p build/site && ln -sfn ../../addon build/site/vertex_ao

demo: module $(BPY_WHEEL)
	$(WITH_BPY) tools.demo build/demo

bench: module $(BPY_ENV)/bpy.done $(BPY_ENV)/bench.done
	$(RUN) cmake --build build/native --target bench_rays
	$(BPY_ENV)/bin/python -m bench $(BENCH)

settings-page: module
	$(TOOL).settings_page

# Tests

test: test-core
	$(MAKE) test-python MARKS="not slow"

test-slow:
	$(MAKE) test-python MARKS=slow

test-core: module
	$(RUN) cmake --build build/native
	$(CTEST) build/native

test-python: module $(BPY_WHEEL) $(BPY_ENV)/test.done
	$(WITH_BPY) pytest $(if $(MARKS),-m "$(MARKS)") $(TESTS)

# The test of sequences, with new seeds, for MINUTES.
test-sequences:
	VERTEX_AO_MINUTES=$(MINUTES) $(MAKE) test-python TESTS="tests/blender/sequences -k many_days -rP"

# The lit levels of ../shared in Godot and three.js, against the preview in a window of Blender.
test-engines: module $(ENV)/test.done
	VERTEX_AO_BLENDERS="$${BLENDER:-blender}" $(RUN) python -m pytest -s tests/window/engines/compare.py $(TESTS)

# What depends on Blender's version, without the slow comparisons, which do not. The simulations
# get a process of their own, since Blender 5.3 can crash on a rigid body late in a long one.
test-versions:
	for version in $(OTHER_BPYS); do \
		$(MAKE) test-python BPY=$$version TESTS=tests/blender/test_simulations.py && \
		$(MAKE) test-python BPY=$$version TESTS="tests/blender tests/pipeline tests/formats \
		-k 'not (test_judge or test_light.py or sequences or test_simulations)'" || exit; done

sanitize: $(ENV)/build.done
	$(CMAKE) -B build/address -DVAO_MODULE=OFF -DVAO_SANITIZE=address,undefined -DCMAKE_BUILD_TYPE=Debug
	$(RUN) cmake --build build/address
	$(CTEST) build/address -j2
	$(CMAKE) -B build/thread -DVAO_MODULE=OFF -DVAO_SANITIZE=thread -DCMAKE_BUILD_TYPE=Debug
	$(RUN) cmake --build build/thread
	TSAN_OPTIONS="suppressions='$(CURDIR)/tools/thread-sanitizer.txt'" $(CTEST) build/thread -j2

test-here test-windows test-macos test-arm64 test-without-avx2: test-%: \
		$(ENV)/release.done $(ENV)/bpy.done $(ENV)/test.done
	$(TOOL).verify $*

lint: $(ENV)/lint.done $(ENV)/release.done
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	$(RUN) clang-format --dry-run --Werror $(C_FILES)
	$(CMAKE) -B build/strict -DCMAKE_COMPILE_WARNING_AS_ERROR=ON
	$(RUN) cmake --build build/strict
	echo native/*/*.c native/core/*/*.c | $(RUN) xargs -n4 -P2 clang-tidy --quiet -p build/strict

format: $(ENV)/lint.done
	$(RUN) ruff format
	$(RUN) clang-format -i $(C_FILES)

# Releases

zip: $(ENV)/release.done
	$(TOOL).release $(PLATFORM)

index: $(ENV)/ready $(BPY_WHEEL)
	$(WITH_BPY) tools.repository dist

dist: $(ENV)/release.done
	rm -rf dist
	for platform in linux_x64 linux_arm64 windows_x64 macos_arm64; do \
		$(TOOL).release $$platform || exit; done
	$(MAKE) index
	VERTEX_AO_MODULE="$(CURDIR)/build/$(PLATFORM)/_core.abi3.so" $(RUN) python -m build

clean:
	rm -rf build dist *.egg-info addon/core/_core.abi3.so

# The toolchain. A file named GROUP.done marks a dependency group of pyproject.toml as installed.

setup: $(addprefix $(ENV)/,build.done test.done lint.done release.done) $(BPY_WHEEL)

$(BOOTSTRAP)/ready:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet 'py-rattler~=0.30.0'
	touch $@

$(TOOLCHAIN)/system/ready:
	$(PYTHON) -m venv --upgrade-deps $(@D)
	touch $@

$(TOOLCHAIN)/bpy-%/ready: | $(BOOTSTRAP)/ready
	$(BOOTSTRAP)/bin/python -m tools.environment create $(@D) $*
	touch $@

$(TOOLCHAIN)/bpy-%/bpy.done: $(TOOLCHAIN)/bpy-%/ready
	$(BOOTSTRAP)/bin/python -m tools.environment add-bpy $(@D) $*
	touch $@

.SECONDEXPANSION:
%.done: $$(@D)/ready pyproject.toml
	$(@D)/bin/python -m pip install --quiet --group $(*F)
	touch $@
