import c_api


def test_the_reference_is_current():
    current = c_api.PAGE.read_text() == c_api.page()
    assert current, "a public header has changed: run python3 tests/project/c_api.py"
