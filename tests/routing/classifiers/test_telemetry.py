import subprocess
import sys


def test_onnxruntime_is_told_to_report_nothing_before_it_is_imported():
    code = (
        "import os, sys, routing.classifiers.local;"
        "print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], env={}) == b"1 False\n"
