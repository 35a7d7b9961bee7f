"""Measuring routing on labelled cases."""
