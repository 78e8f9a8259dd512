"""The audit of a release must be able to fail."""

import shutil
import subprocess

import pytest

from tools.platforms import PLATFORMS
from vertex_ao.core import loader

pytest.importorskip("lief", reason="needs the release tools, which `make zip` installs")
pytestmark = pytest.mark.skipif(
    loader.this_platform() != "linux-x64" or not shutil.which("cc"),
    reason="needs a compiler for x64 Linux",
)

UNFIT_MODULE = """
void rtcGetErrorString(void), nowhere(void), gettid(void);
void stray(void) { rtcGetErrorString(); nowhere(); gettid(); }
"""


def test_the_audit_names_each_fault(tmp_path):
    from tools.audit import audit

    module = tmp_path / "unfit.so"
    options = ["-shared", "-fPIC", "-Wl,-rpath,/opt,--no-as-needed", "-lresolv"]
    subprocess.run(["cc", "-xc", "-", "-o", module, *options], input=UNFIT_MODULE, text=True)
    assert sorted(audit(module, PLATFORMS["linux_x64"])) == [
        "calls nowhere, which nothing provides",
        "calls rtcGetErrorString, which tools/embree-functions.txt does not list",
        "exports stray, not PyInit__core alone",
        "has an RPATH",
        "is not linked to libembree4.so.4",
        "needs GLIBC_2.30 for gettid",
        "needs libresolv.so.2",
    ]
