import os
import stat

import pytest

from annviz.errors import InputError
from annviz.files.writing import replacing, write_file

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and files")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_write_clears_away_dead_drafts_of_its_file_and_nothing_else(tmp_path):
    path = tmp_path / "run[1].annviz"
    with replacing(path) as dead:
        assert (dead.parent, dead.name.startswith(path.name)) == (tmp_path, True)
    with replacing(tmp_path / "other.annviz") as others:
        pass
    for draft in (dead, others):
        draft.write_bytes(b"private rows")
    with replacing(path) as living:
        living.write_bytes(b"slow")
        write_file(path, b"quick")
    assert (path.read_bytes(), dead.exists(), others.exists()) == (b"slow", False, True)


@posix_only
def test_a_new_file_has_ordinary_permissions_and_a_private_one_stays_private(tmp_path):
    (tmp_path / "ordinary").touch()
    write_file(path := tmp_path / ("x" * 250), b"1")
    assert mode(path) == mode(tmp_path / "ordinary")
    path.chmod(0o600)
    with replacing(path) as draft:
        assert mode(draft) == 0o600
    assert mode(path) == 0o600


@posix_only
def test_only_an_ordinary_file_is_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="not an ordinary file"):
        write_file(tmp_path / "pipe", b"1")
