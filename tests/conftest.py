"""What every test shares: a home of its own, and property tests that give the same result each time."""

import os
import tempfile
import threading
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests import containers
from tests.scripted import KEY, Scripted

_ANY_SPEED = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("fuzz", max_examples=20_000, derandomize=False, **_ANY_SPEED)
settings.register_profile("seeded", derandomize=True, **_ANY_SPEED)
settings.load_profile("seeded")


def _shared_folder(tmp_path_factory):
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


@pytest.fixture(scope="session", autouse=True)
def _home_for_shared_fixtures(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WORKBENCH_HOME", str(tmp_path_factory.mktemp("home")))
        # One for all workers, so that each sample and the workbench's own tools are built once.
        patch.setenv("WORKBENCH_CACHE", str(_shared_folder(tmp_path_factory) / "cache"))
        for name in ("WORKBENCH_MODEL", "OPENAI_BASE_URL", "OPENAI_API_KEY"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(autouse=True)
def workbench_home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("WORKBENCH_HOME", str(home))
    return home


@pytest.fixture
def own_cache(monkeypatch):
    """In the test's own home, as it is by default."""
    monkeypatch.delenv("WORKBENCH_CACHE")


@pytest.fixture
def server(monkeypatch):
    """A scripted model, chosen as a user would choose one."""
    with Scripted() as scripted:
        threading.Thread(target=scripted.serve_forever, args=(0.01,), daemon=True).start()
        for name, value in {
            "WORKBENCH_MODEL": "parrot",
            "OPENAI_BASE_URL": scripted.url,
            "OPENAI_API_KEY": KEY,
        }.items():
            monkeypatch.setenv(name, value)
        yield scripted
        scripted.closing.set()
        scripted.shutdown()


@pytest.fixture(scope="session")
def docker_image():
    """Tests use only the engine that they started. Its socket needs a short path."""
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        containers.engine(Path(folder)) as address,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("DOCKER_HOST", address)
        yield containers.EMPTY
