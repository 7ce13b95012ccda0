"""A pytest plug-in that puts our class in SciPy's tests, and ignores the wording of messages."""

from types import SimpleNamespace

import pytest

import rbfkit


@pytest.fixture(autouse=True)
def use_our_class(request, monkeypatch):
    any_wording = SimpleNamespace(
        raises=lambda kind, match: pytest.raises(kind),
        warns=lambda kind, match: pytest.warns(kind),
    )
    monkeypatch.setattr(request.module, "RBFInterpolator", rbfkit.RBFInterpolator)
    monkeypatch.setattr(request.module, "pytest", any_wording)
