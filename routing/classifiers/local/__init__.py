"""The classifier that needs no key and keeps messages on the machine."""

from routing.classifiers.local.classifier import LocalClassifier

__all__ = ["LocalClassifier"]
