"""Finding, exporting and running the pretrained models."""

import os

# Unless this is set before it loads, ONNX Runtime sends Microsoft usage reports and a device id.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
