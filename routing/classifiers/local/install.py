"""The merged model in the cache folder, made on first use."""

import hashlib
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from routing.classifiers.local.base import GRAPH, REVISION, TOKENIZER, base_folder
from routing.errors import ClassifierError

ENCODER = "encoder.onnx"
PLAIN = "plain.onnx"
"""The base model without our weights."""


@cache
def version(weights: Path) -> str:
    """Changes with the weights and with the code that reads them."""
    digest = hashlib.sha256(REVISION.encode())
    for path in [*sorted(weights.iterdir()), *sorted(Path(__file__).parent.glob("*.py"))]:
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


def install(cache_dir: Path, model_folder: Path | None, weights: Path) -> Path:
    """Return a folder with the encoders and the tokenizer. Once it exists, nothing is fetched."""
    folder = cache_dir / f"local-{version(weights)}"
    try:
        if not (folder / ENCODER).exists():
            from filelock import FileLock

            folder.mkdir(parents=True, exist_ok=True)
            with FileLock(folder / "lock"):
                if not (folder / ENCODER).exists():
                    _build(base_folder(model_folder), weights, folder)
    except OSError as error:
        reason = f"Can't keep the model in {cache_dir}: {error.strerror}."
        raise ClassifierError(f"{reason} It needs about 50 MB there.") from None
    return folder


def _build(base: Path, weights: Path, folder: Path) -> None:
    shutil.copyfile(base / TOKENIZER, folder / TOKENIZER)
    partial = folder / f"partial-{ENCODER}"
    script = Path(__file__).with_name("merge.py")
    paths = script, base / GRAPH, weights / "encoder.npz", folder / PLAIN, partial
    command = [sys.executable, "-P", *map(str, paths)]
    merged = subprocess.run(command, capture_output=True, text=True, check=False)
    if merged.returncode:
        cause = merged.stderr.strip().rpartition("\n")[2] or f"exit status {merged.returncode}"
        raise ClassifierError(
            f"Couldn't prepare the model from {base / GRAPH} ({cause}). Check that the file is "
            "whole, and that there is 1 GB of free memory."
        )
    partial.replace(folder / ENCODER)
