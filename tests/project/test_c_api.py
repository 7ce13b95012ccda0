import re

import pytest

import c_api
from pages import BUILD, ROOT, run


def functions(headers):
    text = "".join(header.read_text() for header in headers)
    return set(re.findall(r"(?m)^(?!static|typedef)(?:\w[\w *]*)?\b(rbf_\w+)\(", text))


def test_the_reference_is_current():
    current = c_api.PAGE.read_text() == c_api.page()
    assert current, "a public header has changed: run python3 tests/project/c_api.py"


@pytest.mark.parametrize("library", c_api.LIBRARIES)
def test_a_library_exports_its_public_functions_and_no_others(library):
    symbols = run("nm", "--dynamic", "--defined-only", BUILD / f"lib/{library}.so")
    exported = {line.split()[-1] for line in symbols.splitlines()}
    lent_to_io = functions(ROOT.glob("core/*.h"))
    assert exported - lent_to_io == functions(c_api.headers(library))
    assert all(f"{name}(" in c_api.PAGE.read_text() for name in exported - lent_to_io)
