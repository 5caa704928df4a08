"""The Debian package, unpacked away from the checkout."""

import os
import shutil
import subprocess

import pytest
from harness import PROGRAM, REPOSITORY


def output(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def test_the_package_runs_the_demo_and_its_own_configuration(tmp_path):
    if not shutil.which("dpkg-deb") or not (PROGRAM.parent / "build.ninja").exists():
        pytest.skip("needs Debian, and the folder that the program was built in")
    output("cmake", "--build", PROGRAM.parent, "--target", "reference")
    maintainer = os.environ | {"DEBEMAIL": "packager@example.com"}
    package = output(REPOSITORY / "scripts/package", PROGRAM.parent, env=maintainer).strip()
    root = tmp_path / "root"
    output("dpkg-deb", "--extract", package, root)

    depends = output("dpkg-deb", "--field", package, "Depends")
    assert all(library in depends for library in ["librdkafka1", "libpq5", "libsqlite3-0", "libsimdjson"])
    assert "-dev" not in depends
    for path in ["man/man1/weir.1.gz", "bash-completion/completions/weir", "zsh/vendor-completions/_weir"]:
        assert (root / "usr/share" / path).stat().st_size > 1000

    weir = root / "usr/bin/weir"
    assert output("ldd", weir).count(f"=> {root}/usr/bin/../lib/weir/lib") == 2
    assert "resolved" in output(weir, "demo", cwd=tmp_path)
    unit = (root / "lib/systemd/system/weir.service").read_text()
    assert "ExecStart=/usr/bin/weir serve -c /etc/weir/weir.yaml\n" in unit
    config = root / "etc/weir/weir.yaml"
    config.write_text(config.read_text().replace("/var/lib/weir", str(tmp_path)))
    output(weir, "check", "-c", config)
