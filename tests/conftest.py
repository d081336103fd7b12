import os
from pathlib import Path

# Set before numba is imported. Checked kernels get a cache of their own, apart from the user's.
os.environ["NUMBA_BOUNDSCHECK"] = "1"
os.environ["NUMBA_CACHE_DIR"] = str(Path(__file__).parents[1] / ".pytest_cache" / "numba")
for name in [name for name in os.environ if name.startswith("OPENAI_")]:
    del os.environ[name]

import pytest  # noqa: E402
from helpers import serving  # noqa: E402
from mock_endpoint import MockEndpoint  # noqa: E402


@pytest.fixture
def endpoint():
    """Makes test endpoints from a function of the request."""
    made = []

    def make(respond):
        made.append(MockEndpoint(respond))
        return made[-1]

    yield make
    for server in made:
        server.stop()


@pytest.fixture(scope="session")
def fast_airsim():
    with serving("--speed", 4) as port:
        yield port


@pytest.fixture
def airsim_port():
    """A fresh server that runs at the wall clock's pace."""
    with serving() as port:
        yield port
