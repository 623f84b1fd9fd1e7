PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
STUBS := .venv/stubs
# With a thread pool each, the two workers would spend most of their time waiting for each other.
PYTEST := OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 $(BIN)/pytest -n 2

.PHONY: campaign exports board onnx-campaign tflite-campaign quantiser-campaign demo test quick lint bench emulators unix windows

demo: unix
	$(BIN)/python examples/digits/demo.py

test: unix
	$(PYTEST)

quick: unix
	$(PYTEST) -m "not slow"

lint: $(INSTALLED) $(STUBS)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/mypy --config-file firmware/mypy.ini

campaign: unix emulators
	$(BIN)/python tests/campaigns/device_campaign.py --cases 300000
	$(BIN)/python tests/campaigns/device_campaign.py --cases 5000 --seed 2 --kernels bytecode
	$(BIN)/python tests/campaigns/device_campaign.py --cases 1000 --seed 3 --on qemu-m0
	$(BIN)/python tests/campaigns/device_campaign.py --cases 1000 --seed 4 --on qemu-m4
	$(BIN)/python tests/campaigns/device_campaign.py --cases 1000 --seed 5 --on qemu-xtensa

onnx-campaign: $(INSTALLED)
	$(BIN)/python tests/campaigns/conversion_campaign.py

tflite-campaign: $(INSTALLED)
	$(BIN)/python tests/campaigns/conversion_campaign.py --format tflite --cases 1000

quantiser-campaign: $(INSTALLED)
	$(BIN)/python tests/campaigns/quantiser_campaign.py

# tflite-micro has wheels for few platforms. Without it, one column of one table stays empty.
bench: unix emulators
	$(BIN)/python benchmarks/run.py

# The frameworks take gigabytes, so the other targets do without them.
exports: $(INSTALLED)
	$(BIN)/pip install --quiet --disable-pip-version-check torch onnxscript tensorflow
	$(BIN)/pytest tests/test_docs.py -k exporting

windows: $(INSTALLED)
	$(BIN)/python tests/windows/under_wine.py

board: emulators
	$(BIN)/python -m sipnn_tools.board.switch_on

# The interpreters go into the user's cache folder, or $SIPNN_CACHE. What is there already is kept.
unix emulators: $(INSTALLED)
	$(BIN)/python -m sipnn_tools.board.install $@

$(INSTALLED): pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@

# They stand in for the standard library's, so they have a folder of their own.
$(STUBS): | $(INSTALLED)
	$(BIN)/pip install --quiet --disable-pip-version-check --target $@ 'micropython-rp2-stubs==1.29.*'
