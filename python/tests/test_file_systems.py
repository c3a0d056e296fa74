"""`--out` on a file system that lacks what SMB shares and FUSE mounts often lack."""

import errno
import shutil
import subprocess
import sys

import pytest

# Loaded before the C library, so that these calls fail.
LACKING = """
#include <errno.h>
int fsync() { errno = FSYNC_ERROR; return -1; }
int fdatasync() { errno = FSYNC_ERROR; return -1; }
int link() { errno = EPERM; return -1; }
int linkat() { errno = EPERM; return -1; }
int renameat2() { errno = EINVAL; return -1; }
int flock() { errno = ENOLCK; return -1; }
"""


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("cc"), reason="needs LD_PRELOAD")
@pytest.mark.parametrize("error", [errno.EINVAL, errno.ENOSYS, errno.EOPNOTSUPP, errno.EIO])
def test_results_are_saved_unless_the_disk_fails(command, tmp_path, monkeypatch, error):
    (tmp_path / "lacking.c").write_text(LACKING)
    compiler = ["cc", "-shared", "-fPIC", f"-DFSYNC_ERROR={error}", "-olacking.so", "lacking.c"]
    subprocess.run(compiler, cwd=tmp_path, check=True)
    (tmp_path / "e.ron").write_text('Experiment(envs: ["twins"], steps: 100)')
    monkeypatch.setenv("LD_PRELOAD", str(tmp_path / "lacking.so"))
    for out, arguments in {"a": ["run", "twins", "--steps=100"], "b": ["compare", "e.ron"]}.items():
        finished = command(*arguments, "--out", out)
        is_saved = finished.returncode == 0 and (tmp_path / out / "report.html").exists()
        assert is_saved == (error != errno.EIO), finished.stderr
    assert command("convert", "twins", "--out", "twins.ron").returncode == 0
