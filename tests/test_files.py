"""Saving a file: whole or not at all, and with everything but its content as it was."""

import os
import stat
import subprocess
import sys

import pytest

from dronecats_agent import InputError
from dronecats_agent.files import save

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs Unix modes and links")


def mode_of(file):
    return stat.S_IMODE(file.stat().st_mode)


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666, 0o755])
def test_the_mode_is_kept(tmp_path, mode):
    file = tmp_path / "mine.json"
    file.write_text("old")
    file.chmod(mode)
    save(file, "new")
    assert (file.read_text(), mode_of(file)) == ("new", mode)


def test_a_new_file_gets_the_usual_mode_even_after_a_killed_save(tmp_path):
    (tmp_path / ".new.json.new").touch(0o400)
    save(tmp_path / "new.json", "new")
    (tmp_path / "usual.json").touch()
    assert mode_of(tmp_path / "new.json") == mode_of(tmp_path / "usual.json")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["new.json", "usual.json"]


def test_root_leaves_a_users_file_theirs(tmp_path):
    if os.geteuid() != 0:
        pytest.skip("only root can save another user's private file")
    file = tmp_path / "theirs.json"
    file.touch(0o600)
    os.chown(file, 1234, 5678)
    save(file, "new")
    assert (file.stat().st_uid, file.stat().st_gid) == (1234, 5678)


def test_a_read_only_file_is_not_replaced(tmp_path):
    if os.geteuid() == 0:
        pytest.skip("root may write any file")
    file = tmp_path / "final.json"
    file.write_text("old")
    file.chmod(0o444)
    with pytest.raises(InputError, match="read-only"):
        save(file, "new")
    assert file.read_text() == "old"


def test_a_link_stays_a_link(tmp_path):
    file, link = tmp_path / "real.json", tmp_path / "link.json"
    file.write_text("old")
    link.symlink_to(file)
    save(link, "new")
    assert link.is_symlink() and file.read_text() == "new"


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (os.mkdir, "a folder"),
        (lambda path: os.mkfifo(path), "not an ordinary file"),
        (lambda path: path.symlink_to(path), "not an ordinary file"),
    ],
)
def test_what_is_not_a_file_is_refused_and_no_draft_is_left(tmp_path, make, cause):
    make(tmp_path / "page.html")
    with pytest.raises(InputError, match=cause):
        save(tmp_path / "page.html", "new")
    assert list(tmp_path.iterdir()) == [tmp_path / "page.html"]


def test_a_write_that_fails_halfway_leaves_the_old_file_and_no_draft(tmp_path):
    file = tmp_path / "mine.json"
    file.write_text("old")
    program = (
        "import pathlib, resource, sys; from dronecats_agent.files import save;"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100));"
        "save(pathlib.Path(sys.argv[1]), 'new' * 1000)"
    )
    result = subprocess.run([sys.executable, "-c", program, file], capture_output=True, text=True)
    assert "mine.json: File too large" in result.stderr
    assert file.read_text() == "old" and list(tmp_path.iterdir()) == [file]
