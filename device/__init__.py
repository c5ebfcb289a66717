"""Everything that runs on the door."""

import os

# onnxruntime reports to Microsoft unless this is set before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
