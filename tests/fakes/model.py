"""Where tests keep the merged model: one folder for a whole run, since merging takes seconds."""

import atexit
import shutil
import tempfile
from functools import cache
from pathlib import Path


@cache
def model_cache():
    folder = Path(tempfile.mkdtemp(prefix="sayso-model-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
