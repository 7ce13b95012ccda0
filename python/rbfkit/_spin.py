"""Loads the extension with OpenMP's idle threads set to spin only briefly, as the command does."""

import os
from importlib import import_module

_is_unset = {"GOMP_SPINCOUNT", "OMP_WAIT_POLICY"}.isdisjoint(os.environ)
if _is_unset:
    os.environ["GOMP_SPINCOUNT"] = "5000"
try:
    import_module("._core", __package__)
finally:
    if _is_unset:
        del os.environ["GOMP_SPINCOUNT"]
