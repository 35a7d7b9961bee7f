"""The classifier that needs no key and keeps messages on the machine."""

import os

from routing.classifiers.local.classifier import LocalClassifier

__all__ = ["LocalClassifier"]

# Or onnxruntime, which is imported at first use, reports to Microsoft under a lasting device id.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
