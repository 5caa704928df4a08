import subprocess

from harness import REPOSITORY


def test_an_include_from_a_later_folder_is_refused(weir):
    weir.write("CMakeLists.txt", "set(WEIR_FOLDERS base flow)")
    weir.write("src/flow/fine.cpp", '#include "base/a.h"\n#include <sys/stat.h>\n')
    weir.write("src/base/deep/wrong.h", '\n#include "flow/a.h"\n')
    done = subprocess.run([REPOSITORY / "scripts/check-layers", weir.folder], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "src/base/deep/wrong.h:2: base may not include flow\n")
