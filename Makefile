# Each target installs what it needs into .venv. On a bare Debian, first:
#   sudo apt-get install make python3-venv

PYTHON ?= python3
DATA ?= ../shared/data
# Further arguments for a target's program, as in: make soak ARGS=6000
ARGS :=

UV := .uv/bin/uv
UV_VERSION := 0.14.0
BIN := .venv/bin
INSTALLED := .venv/.installed

export UV_PYTHON_DOWNLOADS := never
export ORT_DISABLE_TELEMETRY := 1

.PHONY: demo console install test lint lock pictures
.PHONY: reader faults fleet fleet-year field-trial large-report soak test-arm test-systemd bench
.PHONY: test-server-unit accuracy ablation models bsif locator sides relief relief-model

demo: $(INSTALLED)
	@echo "To have palmgate on your path: . $(BIN)/activate"
	$(BIN)/palmgate demo

console: $(INSTALLED)
	$(BIN)/palmgate demo --serve $(ARGS)

install: $(INSTALLED)

test: $(INSTALLED)
	PALMGATE_DATA="$${PALMGATE_DATA:-$(DATA)}" $(BIN)/python -m pytest -n 2

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy systemd/admin
	$(BIN)/lint-imports

accuracy: $(INSTALLED)
	$(BIN)/python -m tools.research.accuracy "$(DATA)" $(ARGS)

ablation: $(INSTALLED)
	$(BIN)/python -m tools.research.ablation

reader: $(INSTALLED)
	$(BIN)/python -m tests.campaigns.reader "$(DATA)" $(ARGS)

faults: $(INSTALLED)
	$(BIN)/python -m tests.campaigns.faults "$(DATA)" $(ARGS)

fleet-year: $(INSTALLED)
	$(BIN)/python -m tests.campaigns.fleet_year

fleet: fleet-year
	$(BIN)/python -m pytest -q tests/campaigns/provisioning.py
	$(BIN)/python -m tests.campaigns.fleet "$(DATA)" $(ARGS)

field-trial: $(INSTALLED)
	$(BIN)/python -m tests.campaigns.field_trial "$(DATA)" $(ARGS)

large-report: $(INSTALLED)
	$(BIN)/python -m tests.campaigns.field_trial_million $(ARGS)

soak: $(INSTALLED)
	$(BIN)/python -m tests.campaigns.soak "$(DATA)" $(ARGS)

test-arm: $(INSTALLED)
	bash tests/campaigns/arm/run.sh "$(DATA)" $(ARGS)

test-systemd: $(INSTALLED)
	$(BIN)/python -m tests.campaigns.boot.run

test-server-unit: $(INSTALLED)
	$(BIN)/python -m tests.campaigns.boot.server

models: $(INSTALLED)
	$(BIN)/python -m tools.research.default_model "$(DATA)"

bsif: $(INSTALLED)
	$(BIN)/python -m tools.research.bsif

pictures: $(INSTALLED)
	$(BIN)/python -m tools.research.doc_pictures docs/pictures
	$(BIN)/python -m tests.campaigns.console_picture docs/pictures/console.png

# In an environment of its own, as nothing else needs PyTorch. MediaPipe is only unzipped.
LOCATOR := build/locator
locator:
	$(PYTHON) -m venv $(LOCATOR)
	$(LOCATOR)/bin/pip install --quiet torch==2.13.0 tflite==2.18.0 scikit-image==0.26.0 --editable .
	$(LOCATOR)/bin/pip download --quiet --no-deps --python-version 3.11 \
		--platform manylinux2014_x86_64 --dest $(LOCATOR) mediapipe==0.10.14
	$(LOCATOR)/bin/python -m tools.research.locator "$(DATA)" $(LOCATOR)/mediapipe-0.10.14-*.whl

sides: $(INSTALLED)
	$(BIN)/python -m tools.research.locator.sides "$(DATA)"

relief: $(INSTALLED)
	$(BIN)/python -m tools.research.relief.measure "$(DATA)" $(ARGS)

RELIEF := build/relief
relief-model:
	$(PYTHON) -m venv $(RELIEF)
	$(RELIEF)/bin/pip install --quiet torch==2.13.0 trimesh --editable .
	$(RELIEF)/bin/python -m tools.research.relief.fit "$(DATA)" $(RELIEF)/examples

# The peer that the speed is measured against, in an environment of its own.
MEDIAPIPE := build/mediapipe/.installed
$(MEDIAPIPE): | $(UV)
	$(UV) venv --quiet --clear --no-project --python .uv/bin/python $(@D)
	$(UV) pip install --quiet --python $(@D)/bin/python mediapipe==0.10.14
	touch $@

bench-speed: $(MEDIAPIPE)

bench: $(INSTALLED) $(MEDIAPIPE)
	$(BIN)/python -m tests.campaigns.benchmarks.speed "$(DATA)"
	$(BIN)/python -m tests.campaigns.benchmarks.shortlist "$(DATA)"
	$(MAKE) bench-site ARGS=

bench-site: bench-push bench-large_site bench-roster ;

# One benchmark of tests/campaigns/benchmarks, such as bench-speed, -osdp_bus or -revocation.
bench-%: $(INSTALLED)
	$(BIN)/python -m tests.campaigns.benchmarks.$* "$(DATA)" $(ARGS)

# After a change to the dependencies in pyproject.toml. Versions already locked stay.
lock: | $(UV)
	$(UV) pip compile pyproject.toml --group dev --universal --python-version 3.11 \
		--generate-hashes --custom-compile-command "make lock" --quiet -o requirements.lock
	$(UV) pip compile --group door --constraint requirements.lock --universal --python-version 3.11 \
		--generate-hashes --custom-compile-command "make lock" --quiet -o systemd/requirements.lock

$(INSTALLED): requirements.lock pyproject.toml | $(UV)
	test -x $(BIN)/python || $(UV) venv --quiet --clear --no-project --python .uv/bin/python .venv
	$(UV) pip install --python $(BIN)/python --compile-bytecode --require-hashes -r requirements.lock
	$(UV) pip install --python $(BIN)/python --quiet --no-deps --no-build-isolation --editable .
	touch $@

$(UV):
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || { \
		echo "Palmgate needs Python with venv. On Debian: sudo apt-get install python3-venv"; exit 1; }
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' || { \
		echo "Palmgate needs Python 3.11 to 3.13. Name one: make PYTHON=python3.13"; exit 1; }
	$(PYTHON) -m venv .uv
	.uv/bin/python -m pip install --quiet --disable-pip-version-check uv==$(UV_VERSION)
