import shutil
from pathlib import Path

import pytest

from tests.engine.driving import opened, unhurried
from tests.screen.staged import finished_state, session_of
from tests.screen.terminal import Tmux
from workbench.demos import list_demos
from workbench_sessions.session import Session
from workbench_sessions.shelf import find_session, new_session_path


@pytest.fixture(autouse=True)
def _plain_environment(monkeypatch):
    for name in ("NO_COLOR", "VISUAL", "EDITOR"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def staged(tmp_path):
    return session_of(finished_state(tmp_path / "table"))


@pytest.fixture
def demo_job():
    return unhurried(list_demos()[0].job())


@pytest.fixture(scope="session")
def _repaired_once(tmp_path_factory):
    """The first demo, really repaired: its journal, its tree, and a copy of the tree as it was."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WORKBENCH_HOME", str(home := tmp_path_factory.mktemp("repaired")))
        with opened(list_demos()[0].job()) as session:
            session.finish()
        assert session.state.accepted
        tree = Path(session.state.job.src)
        return find_session(session.name), tree, shutil.copytree(tree, home / "pristine")


@pytest.fixture
def repaired(_repaired_once, workbench_home):
    journal, tree, pristine = _repaired_once
    shutil.rmtree(tree, ignore_errors=True)
    shutil.copytree(pristine, tree)
    shutil.copytree(journal.parent.parent / "skills", workbench_home / "skills")
    return Session.open(shutil.copy(journal, new_session_path("demo")))


@pytest.fixture
def editor(monkeypatch):
    """Make $EDITOR a sed script."""
    return lambda script: monkeypatch.setenv("EDITOR", f"sed -i -e '{script}'")


@pytest.fixture
def tmux(tmp_path_factory):
    terminal = Tmux(tmp_path_factory.mktemp("tmux") / "socket")
    yield terminal
    terminal.stop()
