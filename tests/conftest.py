import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.servers import Server

# The first example may compile kernels, so no deadline can hold.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_folder():
    """The folder of public images, which the project does not ship."""
    folder = os.environ.get("EDGECUT_TEST_DATA", "")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set EDGECUT_TEST_DATA to the folder of public images")
    return Path(folder)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A real server with default settings."""
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture(scope="session")
def client(server):
    return server.client
