"""TypeSafe System One, and servers that speak its protocol."""

from routing.classifiers.system_one.classifier import ENDPOINT, MODEL, SystemOneClassifier

__all__ = ["ENDPOINT", "MODEL", "SystemOneClassifier"]
