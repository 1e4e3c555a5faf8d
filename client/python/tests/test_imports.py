"""A debugged program imports the package, and must get nothing else with it."""

import subprocess
import sys

import pytest

import stillframe


@pytest.mark.parametrize("module", ["stillframe", "stillframe.errors"])
def test_importing_loads_nothing_else(module):
    # Without `site`, hardly anything is loaded beforehand.
    code = f"import sys; before = {{*sys.modules}}; import {module}; print(*{{*sys.modules}} - before)"
    folder = f"{stillframe.__path__[0]}/.."
    loaded = subprocess.check_output([sys.executable, "-S", "-c", code], cwd=folder, text=True)
    assert set(loaded.split()) == {"stillframe", module}


def test_each_exported_name_is_listed_and_loads_when_asked_for():
    assert set(stillframe.__all__) <= set(dir(stillframe))
    assert [getattr(stillframe, name).__name__ for name in stillframe.__all__] == stillframe.__all__
    assert not hasattr(stillframe, "Nothing")
