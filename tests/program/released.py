"""Opens the state that released programs left, which tests/released/make.py made."""

import json
import tarfile

import pytest
from harness import REPOSITORY
from serving import Server

RELEASES = REPOSITORY / "tests/released"
each_release = pytest.mark.parametrize(
    "release", sorted(path.parent.name for path in RELEASES.glob("*/sqlite.tar.xz"))
)


def pick(items, *keys):
    return [{key: item[key] for key in keys} for item in items]


def reports(weir, token):
    """What Weir says of its state, less all that depends on the day or the machine."""
    status = weir.json("status")
    said = {
        "products": pick(status["products"], "name", "gate", "backlog", "checkpoints"),
        "incidents": pick(weir.json("incident", "list")["incidents"], "id", "feed", "state"),
        "repairs": pick(weir.json("repair", "list")["repairs"], "id", "sha256", "status", "approved_by"),
        "tokens": pick(weir.json("token", "list")["tokens"], "name", "roles"),
    }
    feeds = [feed["name"] for feed in status["feeds"]]
    for feed in feeds:
        said[f"baseline of {feed}"] = weir.json("feed", "show", feed)["baseline"]
    for incident in status["incidents"]:
        shown = weir.json("incident", "show", incident["id"])
        said[f"incident {incident['id']}"] = {
            "findings": pick(shown["findings"], "kind", "field", "batch", "message"),
            "held": shown["held"],
            "metrics": shown["metrics"],
        }
    with Server(weir) as server:
        for feed in feeds:
            said[f"map of {feed}"] = server.call("GET", f"/v1/feeds/{feed}/map", token=token)
    return said


def as_far_as(now, then):
    """`now` without the keys that were added since `then`."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: as_far_as(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [as_far_as(one, other) for one, other in zip(now, then, strict=True)]
    return now


class Released:
    """One release's folder, unpacked into `weir`'s. Its alerts go to `hook`."""

    def __init__(self, weir, release, kind, hook):
        self.weir, self.hook = weir, hook
        with tarfile.open(RELEASES / release / f"{kind}.tar.xz") as archive:
            archive.extractall(weir.folder)
        self.expected = json.loads((weir.folder / "expected.json").read_text())
        self.originals = self.expected["originals"]
        weir.env["HOOK"] = hook.url

    def check_that_it_is_whole(self):
        then = self.expected["reports"]
        assert as_far_as(reports(self.weir, self.expected["token"]), then) == then

    def finish_incidents(self):
        """One was replaying and one had passed shadow. The others go from the draft to the replay."""
        weir = self.weir
        weir.run("resume", self.expected["replaying"])
        assert weir.json("approve", *self.expected["approval"])["state"] == "resolved"
        for incident in self.expected["incidents"].values():
            weir.run("repair", "draft", incident, "-o", f"repair-{incident}.yaml")
            trial = weir.json("repair", "test", incident, f"repair-{incident}.yaml")
            weir.run("approve", incident, "--sha256", trial["sha256"], "--budget", trial["backlog"])
        assert weir.held() == []
        assert {incident["state"] for incident in weir.json("status")["incidents"]} == {"resolved"}
        assert (weir.folder / "loader").read_text() == "running\n"

    def send_next_batches(self):
        """They are still changed, so they need the repairs."""
        for feed, batch in self.expected["next"].items():
            findings = self.weir.json("ingest", feed, batch["path"])["findings"]
            assert [one for one in findings if one["severity"] != "info"] == []
            self.originals[feed] += batch["originals"]

    def check_deliveries(self):
        delivered = {path.name for path in (self.weir.folder / "out").iterdir()}
        assert delivered >= self.originals.keys() - {"clicks", "returns"}
        for feed in delivered:
            assert self.weir.delivered(feed, feed) == self.originals[feed], feed
        posted = b"".join(request.body for request in self.hook.accepted("/returns"))
        assert [json.loads(line) for line in posted.splitlines()] == self.originals["returns"][-120:]
