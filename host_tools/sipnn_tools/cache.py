"""Where compiled kernels and interpreters are kept, so that a checkout and an installed wheel share them."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    return Path(os.environ.get("SIPNN_CACHE") or platformdirs.user_cache_dir("sipnn")).absolute()
