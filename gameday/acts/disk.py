"""The disk under the state folder and one sink fills up during an incident."""

import errno
import subprocess
from pathlib import Path

from .. import shop
from ..consumers import Directory
from ..stage import Stage
from ..waiting import CannotRun, Repeater, Unmet, expect, until

MOUNT = 'mount -t tmpfs -o size=64m game-day "$0" && echo mounted && read -r _'


def small_disk(stage: Stage, folder: Path) -> Path:
    """Mounts a tmpfs that only Weir sees at `folder`, and returns the path by which this process reaches it.

    It lives in a user namespace, so it needs no root and goes away with the last process in there.
    """
    folder.mkdir()
    command = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", MOUNT, str(folder)]
    try:
        holder = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
    except FileNotFoundError as error:
        raise CannotRun("it needs unshare, from util-linux") from error
    stage.cleanup.enter_context(holder)
    assert holder.stdout
    if (said := holder.stdout.readline().strip()) != "mounted":
        raise CannotRun(f"it needs user namespaces, for a small tmpfs of its own ({said})")
    entering = ["--user", "--mount", "--preserve-credentials", f"--wd=/proc/{holder.pid}/root{stage.folder}"]
    stage.weir.prefix = ["nsenter", f"--target={holder.pid}", *entering]
    return Path(f"/proc/{holder.pid}/root{folder}")


def fill(path: Path) -> None:
    with path.open("ab", buffering=0) as file:
        try:
            while True:
                file.write(bytes(1 << 20))
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise


def full(stage: Stage) -> None:
    weir, load, disk = stage.weir, stage.load, stage.folder / "disk"
    reached = small_disk(stage, disk)
    weir.state = disk / "state"
    stage.config["products"]["revenue"]["sink"]["directory"] = str(disk / "revenue")
    stage.consumers["revenue"] = Directory(reached / "revenue")
    stage.open()
    change = stage.chance.choice(shop.CHANGES)
    incident = stage.break_feed(change)
    stage.flow()

    def refusals() -> list[str]:
        return [
            message for (status, message), n in list(load.errors.items()) if status == 507 for _ in range(n)
        ]

    filler = Repeater(0.05, lambda: fill(reached / "filler"))  # It also takes whatever Weir frees.
    stage.cleanup.callback(filler.stop)
    stage.note("producers were told: " + until("a push to be refused with 507", refusals)[0])
    stage.note("paged: " + stage.alert("disk_full")["title"])
    stage.expect_held(change.readers())

    try:
        weir.crash()
    except Unmet:  # Starting takes a write, for which the control state may have no room left.
        said = weir.log().splitlines()[-1]
        expect(said.startswith("weir: ") and "free some space" in said, "a reason for not starting", said)
        stage.note("after a crash it could not start: " + said)
        weir.kill()
    else:
        before = len(refusals())
        until("the restarted server to refuse pushes too", lambda: len(refusals()) > before)

    filler.stop()
    (reached / "filler").unlink()
    if not weir.process:
        weir.start()
    stage.expect_held(change.readers())
    stage.flow()
    stage.alert("resolved", saying="cannot write")
    stage.repair(incident)
    most = max(stage.pager.calls.values())
    expect(most <= 2, "no alert to be repeated, except once for the crash", f"one sent {most} times")
