import subprocess

from harness import REPOSITORY


def test_an_include_from_a_later_folder_is_refused(weir):
    weir.write("CMakeLists.txt", "set(WEIR_FOLDERS base view)")
    weir.write("src/view/fine.cpp", '#include "base/a.h"\n#include <sys/stat.h>\n')
    weir.write("src/base/deep/wrong.h", '\n#include "view/a.h"\n')
    done = subprocess.run([REPOSITORY / "scripts/check-layers", weir.folder], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "src/base/deep/wrong.h:2: base may not include view\n")


def test_subfolders_that_include_each_other_are_refused(weir):
    weir.write("CMakeLists.txt", "set(WEIR_FOLDERS log)")
    weir.write("src/log/log.h", "")
    weir.write("src/log/all.cpp", '#include "log/disk/a.h"\n#include "log/topic/b.h"\n')
    weir.write("src/log/disk/a.h", '#include "log/log.h"\n')
    weir.write("src/log/topic/b.h", '#include "log/disk/a.h"\n')
    check = [REPOSITORY / "scripts/check-layers", weir.folder]
    assert subprocess.run(check, capture_output=True).returncode == 0

    weir.write("src/log/disk/a.cpp", '#include "log/all.h"\n')
    done = subprocess.run(check, capture_output=True, text=True)
    assert done.returncode == 1
    assert "src/log/disk/ is part of a cycle: log/disk/ -> log/all -> log/disk/\n" in done.stdout


def test_a_statement_outside_control_and_store_is_refused(weir):
    weir.write("CMakeLists.txt", "set(WEIR_FOLDERS store control sinks http)")
    weir.write("src/store/sqlite.cpp", 'sqlite.Query("PRAGMA wal_checkpoint(PASSIVE)");')
    weir.write("src/control/feeds.cpp", 'database_.Execute("DELETE FROM feeds");')
    weir.write("src/sinks/table/sink.cpp", 'connection.Query("BEGIN");')
    weir.write("src/http/route.cpp", "request.Query();\ntables.database.Transaction(work);")
    check = [REPOSITORY / "scripts/check-layers", weir.folder]
    assert subprocess.run(check, capture_output=True).returncode == 0

    weir.write(
        "src/http/metrics.cpp",
        "a.Query(\nsql);\nb\n  .QueryValue(sql);\nc->Execute(sql);\nd.ExecuteScript(sql);",
    )
    done = subprocess.run(check, capture_output=True, text=True)
    assert done.returncode == 1
    assert [line.split(";")[0] for line in done.stdout.splitlines()] == [
        f"src/http/metrics.cpp:{line}: only control and store may call {name}"
        for line, name in [(1, "Query"), (4, "QueryValue"), (5, "Execute"), (6, "ExecuteScript")]
    ]
