"""Settings for the `soul` program, most of whose runs are shorter than their imports."""

import atexit
import gc
import os
import sys


def prepare_for_a_short_run() -> None:
    # Collecting garbage among the imports, and again at exit, would be a tenth of a run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # Our matrices are too small to repay the threads that numpy would start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def load_msgspec_alone() -> None:
    """It loads typing_extensions if it can, which only older Pythons need and which is slow."""
    if "typing_extensions" not in sys.modules:
        sys.modules["typing_extensions"] = None  # type: ignore[assignment]
        try:
            import msgspec  # noqa: F401
        finally:
            del sys.modules["typing_extensions"]
