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
    assert all(library in depends for library in ["libsasl2-2", "libpq5", "libsqlite3-0", "libsimdjson"])
    assert "-dev" not in depends
    for path in ["man/man1/weir.1.gz", "bash-completion/completions/weir", "zsh/vendor-completions/_weir"]:
        assert (root / "usr/share" / path).stat().st_size > 1000

    weir = root / "usr/bin/weir"
    assert (
        output("ldd", weir).count(f"=> {root}/usr/bin/../lib/weir/lib") == 3
    )  # Arrow, Parquet and librdkafka
    assert "resolved" in output(weir, "demo", cwd=tmp_path)
    unit = (root / "lib/systemd/system/weir.service").read_text()
    assert "ExecStart=/usr/bin/weir serve -c /etc/weir/weir.yaml\n" in unit
    config = root / "etc/weir/weir.yaml"
    config.write_text(config.read_text().replace("/var/lib/weir", str(tmp_path)))
    output(weir, "check", "-c", config)

    lake = tmp_path / "lake"
    write = f"import deltalake, pyarrow; deltalake.write_deltalake('{lake}', pyarrow.table({{'id': [1, 2]}}))"
    output(root / "usr/lib/weir/python", "-c", write + "; import os; os._exit(0)")
    assert "2 records" in output(weir, "scan", lake)
    config = tmp_path / "weir.yaml"
    product = "{inputs: {f: [id]}, sink: {duckdb: shop.duckdb, table: t}}"
    config.write_text(f"{{state: other, feeds: {{f: {{}}}}, products: {{p: {product}}}}}")
    output(weir, "ingest", "f", lake, "-c", config)
    assert "2 records" in output(weir, "scan", tmp_path / "shop.duckdb")
    assert not [link for link in root.rglob("*") if link.is_symlink() and root not in link.resolve().parents]
