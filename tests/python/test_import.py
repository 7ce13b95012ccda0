"""What importing the package does to its process."""

import os
import subprocess
import sys


def test_importing_shortens_spinning_and_leaves_the_environment_alone():
    kept = {k: v for k, v in os.environ.items() if k not in ("GOMP_SPINCOUNT", "OMP_WAIT_POLICY")}
    code = "import os, rbfkit; print('GOMP_SPINCOUNT' in os.environ)"
    environment = kept | {"OMP_DISPLAY_ENV": "verbose"}
    done = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True
    )
    assert done.stdout == "False\n"
    assert "GOMP_SPINCOUNT = '5000'" in done.stderr or "KMP_" in done.stderr
