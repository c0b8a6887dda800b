import pytest

from workbench.errors import BadInput
from workbench.facts.job import Job
from workbench.project import configured_job, save_config

# The first format. Every later release must still read it.
VERSION_1 = """\
version = 1
# needs the bundled codec
build = "make codec all"
run = './tool "@@"'
corpus = "samples"
timeout = 2
"""


def job_with(root, config, **given):
    (root / "samples").mkdir(exist_ok=True)
    (root / "workbench.toml").write_bytes(config)
    return configured_job("", root, src=str(root), **given)


@pytest.mark.parametrize("saved", [VERSION_1.encode(), VERSION_1.replace("\n", "\r\n").encode("utf-8-sig")])
def test_options_outrank_the_config(tmp_path, saved):
    expected = Job(src=str(tmp_path), build="make", run='./tool "@@"', corpus=str(tmp_path / "samples"), timeout=2)
    assert job_with(tmp_path, saved, build="make") == expected


def test_saving_keeps_comments_and_other_keys(tmp_path):
    job = job_with(tmp_path, VERSION_1.encode(), test="make check \\\n  V='\"1\"'")
    assert "# needs the bundled codec" in save_config(job).read_text()
    assert configured_job("", tmp_path, src=str(tmp_path)) == job


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        (b'sandbox = "none"', "cannot choose the sandbox"),
        (b'base_url = "http://example.invalid"', "unknown field `base_url`"),
        (b'src = "/"', "unknown field `src`"),
        (b'corpus = ".."', "not a folder inside the tree"),
        (b"version = 2\nnovelty = 1", "newer workbench"),
        (b'timeout = "soon"', "timeout"),
        (b"budget = -1", "budget"),
        (b'run = "a\\u0000b"', "run"),
        (b"run = ./tool", "line 1"),
        ('run = "é"'.encode("latin-1"), "not UTF-8"),
    ],
)
def test_a_bad_config_is_refused_and_left_untouched(tmp_path, config, cause):
    with pytest.raises(BadInput, match=cause):
        job_with(tmp_path, config)
    with pytest.raises(BadInput, match=cause):
        save_config(Job(src=str(tmp_path), run="./tool"))
    assert (tmp_path / "workbench.toml").read_bytes() == config


def test_saving_does_not_write_through_a_link(tmp_path):
    (tmp_path / "tree").mkdir()
    (tmp_path / "tree/workbench.toml").symlink_to(tmp_path / "canary")
    with pytest.raises(BadInput, match="not a plain file"):
        save_config(Job(src=str(tmp_path / "tree"), run="./tool"))
    assert not (tmp_path / "canary").exists()
