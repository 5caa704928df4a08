"""The two faults that take a backup to get over."""

import dataclasses
import shutil
import time

from .. import shop
from ..stage import Stage
from ..waiting import expect


def damaged_segment(stage: Stage) -> None:
    """A bit flips in a record that one product has yet to get, in the segment that is being written."""
    weir, backup = stage.weir, stage.folder / "backup"
    stage.open()
    stage.webhook.down = True
    first = len(stage.load.requests)
    stage.flow()
    owed = [r for r in stage.load.requests[first:] if r.feed == "orders" and r.outcome == "success"]
    victim = stage.chance.choice(owed[-1].sent)["id"]
    others = [name for name in stage.consumers if name != "recommendations"]
    stage.await_delivery(*others)
    weir.run("backup", backup)
    stage.flow()

    segment = max((weir.state / "log").glob("*.log"))
    with segment.open("r+b") as file:
        content = file.read()
        place = content.rindex(victim.encode()) + stage.chance.randrange(100)
        file.seek(place)
        file.write(bytes([content[place] ^ 1 << stage.chance.randrange(8)]))
    stage.webhook.down = False
    alert = stage.alert(saying=segment.name)
    expect("weir mend" in alert["text"], "the alert to say what to do", alert["text"])
    stage.note(f"flipped a bit of byte {place}; paged: {alert['title']}")
    refusal = weir.run("backup", stage.folder / "damaged-backup", status=2).stderr
    expect(segment.name in refusal, "a backup of the damage to be refused, naming the file", refusal)
    weir.crash()
    stage.await_delivery(*others)

    mended = weir.json("mend", backup)["mended"]
    expect(len(mended) == 1, "one batch to be mended", mended)
    stage.await_delivery("recommendations")


def restore(stage: Stage) -> None:
    """The state folder is lost some time after a backup that was taken during an incident."""
    weir, load, backup = stage.weir, stage.load, stage.folder / "backup"
    stage.open()
    change = stage.chance.choice(shop.CHANGES)
    incident = stage.break_feed(change)
    stage.flow()
    began = time.monotonic()
    weir.run("backup", backup)
    stage.flow()
    stage.repair(incident)
    stage.await_delivery(*stage.consumers)

    weir.kill()
    load.stop()
    shutil.rmtree(weir.state)
    weir.run("restore", backup)
    weir.start()
    stage.expect_state(incident, "contained")
    stage.expect_held(change.readers())

    # Producers cannot know what the backup has, so they send everything again under the same keys.
    for place, request in enumerate(load.requests):
        again = dataclasses.replace(request, began=time.monotonic(), lost=request)
        if request.outcome != "failure" and load.send(again):
            safe = request.outcome == "success" and request.ended < began
            expect(not safe, "the backup to have all that was acknowledged before it", request.sent[0]["id"])
            load.requests[place] = again
    resent = sum(request.lost is not None for request in load.requests)
    expect(resent, "the restore to have lost something")
    stage.note(
        f"of {len(load.requests)} requests sent again, the {resent} that the backup lacked landed anew"
    )
    load.start()
    stage.flow()
    stage.repair(incident)
