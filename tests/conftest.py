"""What every test shares: a home of its own, and property tests that give the same result each time."""

import pytest
from hypothesis import HealthCheck, settings

_ANY_SPEED = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("fuzz", max_examples=20_000, derandomize=False, **_ANY_SPEED)
settings.register_profile("seeded", derandomize=True, **_ANY_SPEED)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _home_for_shared_fixtures(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WORKBENCH_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(autouse=True)
def workbench_home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("WORKBENCH_HOME", str(home))
    return home


@pytest.fixture(scope="module")
def short_search():
    """For tests that are not about the search after patching, which is half of a small repair."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("workbench.stages.gates.aim.SECONDS", 1.5)
        yield
