"""Alerts for people who have only cron: every one here leaves from a command."""

import base64
import hmac
from datetime import UTC, datetime, timedelta

import pytest
from peers import Receiver
from shop import break_feed, ingest, repair

PRODUCTS = """
url: https://weir.example.com/
feeds: {orders: {severity: [{kind: stale, severity: info}]}}
products:
  by_category: {owner: ana@example.com, inputs: {orders: [category, amount]}, sink: {directory: out}}
  revenue: {owner: finn@example.com, inputs: {orders: [amount]}}
"""
KEY = "0123456789abcdef0123456789abcdef"


@pytest.fixture
def receiver(weir):
    with Receiver() as receiver:
        weir.env["HOOK"] = receiver.url
        yield receiver


def configure(weir, *alerts, products=PRODUCTS):
    weir.write("weir.yaml", products + "alerts:\n" + "".join(f"  - {alert}\n" for alert in alerts))


def check_after(weir, **delay):
    weir.run(
        "check", "--now", (datetime.now(UTC) + timedelta(**delay)).isoformat(timespec="seconds"), status=None
    )


def events(receiver, path="/hook"):
    return [alert["event"] for alert in receiver.bodies(path) if alert["incident"]]


def test_an_incident_is_one_thread_from_its_opening_to_its_end(weir, receiver):
    configure(weir, "{webhook: '${HOOK}/hook', secret: s3cret, severity: breaking}")
    break_feed(weir)
    [request] = receiver.requests
    opened = request.json()
    assert (opened["held"], opened["running"]) == (["by_category"], ["revenue"])
    assert opened["findings"][0]["kind"] == "field_renamed"
    assert opened["url"] == "https://weir.example.com/#/incidents/1"
    for words in (
        "category_code",
        "orders-2026-01-04.jsonl",
        "by_category",
        "revenue",
        "weir repair draft 1",
    ):
        assert words in opened["text"]
    signed = (
        f"{request.headers['Webhook-Id']}.{request.headers['Webhook-Timestamp']}.".encode() + request.body
    )
    assert (
        request.headers["Webhook-Signature"]
        == "v1," + base64.b64encode(hmac.digest(b"s3cret", signed, "sha256")).decode()
    )

    ingest(weir, 5, renamed=True, status=1)
    check_after(weir, hours=3)
    assert events(receiver) == ["opened"]
    check_after(weir, hours=5)
    weir.run("incident", "ack", "1", "--note", "asking the vendor")
    check_after(weir, hours=50)
    assert events(receiver) == ["opened", "reminder", "acknowledged"]
    assert weir.held() == ["by_category"]

    assert repair(weir).returncode == 0
    alerts = receiver.bodies("/hook")
    assert events(receiver)[3:] == ["awaiting_approval", "resolved"]
    assert "asking the vendor" in alerts[2]["text"]
    assert alerts[3]["next"][1].startswith("weir approve 1 --sha256 ") and alerts[3]["next"][1].endswith(
        "--budget 60"
    )
    assert {alert["thread"] for alert in alerts} == {opened["thread"]}
    weir.run("incident", "ack", "1", status=1)


def test_each_channel_gets_its_own_format_and_only_its_owners_incidents(weir, receiver):
    configure(
        weir,
        "{slack: '${HOOK}/slack', owners: ana@example.com, severity: breaking}",
        "{teams: '${HOOK}/teams', severity: breaking}",
        f"{{pagerduty: {KEY}, url: '${{HOOK}}/pager'}}",
        "{webhook: '${HOOK}/finance', owners: finn@example.com, severity: breaking}",
    )
    break_feed(weir)
    weir.run("accept", "1", "--reason", "<!channel> agreed")
    assert [event["event_action"] for event in receiver.bodies("/pager")] == ["trigger", "resolve"]
    assert "1 product held" in receiver.bodies("/slack")[0]["text"]
    assert b"&lt;!channel&gt; agreed" in receiver.accepted("/slack")[1].body
    assert len(receiver.bodies("/teams")) == 2
    assert receiver.bodies("/finance") == []


def test_an_alert_that_teams_drops_with_a_200_is_sent_again(weir, receiver):
    receiver.answer = lambda _: (
        200,
        {},
        b"Microsoft Teams endpoint returned HTTP error 429 with ContextId 1",
    )
    configure(weir, "teams: ${HOOK}/teams")
    assert "HTTP 429" in break_feed(weir).stderr
    dropped = len(receiver.requests)
    receiver.answer = lambda _: (200, {}, b"1")
    check_after(weir, hours=1)
    assert receiver.requests[dropped].body == receiver.requests[0].body


def test_observe_mode_says_who_would_have_been_held(weir, receiver):
    configure(weir, "webhook: ${HOOK}/hook", products="mode: observe" + PRODUCTS)
    for day in (1, 2, 3, 4):
        ingest(weir, day, renamed=day == 4)
    [alert] = [alert for alert in receiver.bodies("/hook") if alert["incident"]]
    assert (alert["held"], alert["would_hold"]) == ([], ["by_category"])
    assert "would be held" in alert["title"]


def test_the_owner_hears_when_the_change_ends_by_itself(weir, receiver):
    configure(weir, "webhook: ${HOOK}/hook")
    break_feed(weir)
    ingest(weir, 5, status=1)
    assert events(receiver) == ["opened", "change_ended"]


def test_alerts_wait_for_a_receiver_that_is_down_and_no_secret_shows(weir, receiver):
    configure(weir, "webhook: ${HOOK}/s3cret", "slack: ${HOOK}/gone/s3cret", "webhook: ${HOOK}/hook")
    receiver.answer = lambda path: {"/s3cret": 503, "/hook": 200}.get(path, (404, {}, f"no {path}".encode()))
    shown = [break_feed(weir), weir.run("accept", "1", "--reason", "fine"), weir.run("doctor", status=1)]
    assert "Alerts to webhook are failing" in shown[0].stderr

    receiver.answer = lambda path: 200
    weir.run("check", status=None)
    assert events(receiver, "/s3cret") == ["opened", "resolved"]
    assert "Alerts to slack are not getting through" in [alert["title"] for alert in receiver.bodies("/hook")]
    texts = [(done.stdout + done.stderr).encode() for done in shown] + [
        request.body for request in receiver.requests
    ]
    texts += [path.read_bytes() for path in (weir.folder / ".weir").rglob("*") if path.is_file()]
    assert not any(b"s3cret" in text for text in texts)


def test_the_digest_counts_false_holds_and_each_run_beats(weir, receiver):
    configure(weir, "{webhook: '${HOOK}/hook', digest: 1w}", "heartbeat: ${HOOK}/alive")
    break_feed(weir)
    assert len(receiver.accepted("/alive")) == 4
    weir.run("accept", "1", "--reason", "expected", "--false-alarm")
    check_after(weir, days=7)
    check_after(weir, days=7)
    [digest] = [alert for alert in receiver.bodies("/hook") if alert["event"] == "digest"]
    assert [digest[name] for name in ("opened", "resolved", "open", "holds_ended", "false_holds")] == [
        1,
        1,
        0,
        1,
        1,
    ]
    assert digest["median_seconds_to_contain"] >= 0 and digest["median_seconds_to_resolve"] > 0


def failed_checks(weir, *arguments, status=1):
    return {
        check["subject"]: check["message"]
        for check in weir.json("doctor", *arguments, status=status)["checks"]
        if check["result"] == "failed"
    }


def test_doctor_passes_a_sound_setup_and_sends_only_when_asked(weir, receiver):
    configure(weir, "webhook: ${HOOK}/hook", f"{{pagerduty: {KEY}, url: '${{HOOK}}/pager'}}")
    assert failed_checks(weir, status=0) == {}
    assert receiver.requests == []
    weir.run("doctor", "--send-test")
    assert receiver.bodies("/hook")[0]["event"] == "test"
    assert [event["event_action"] for event in receiver.bodies("/pager")] == ["trigger", "resolve"]
    receiver.answer = lambda path: 403
    assert "HTTP 403" in failed_checks(weir, "--send-test")["destination webhook"]


def test_doctor_finds_missing_recipients_sources_and_metric_fields(weir, receiver):
    products = PRODUCTS.replace("info}]}}", "info}]}, ads: {source: {directory: nowhere}}}")
    products += "metrics: {margin: {feed: orders, sql: sum(amount) - sum(cost)}}\n"
    configure(
        weir, "{webhook: '${HOOK}/hook', owners: [ana@example.com, fin@example.com]}", products=products
    )
    ingest(weir, 1)
    failed = failed_checks(weir)
    assert sorted(failed) == [
        "metric margin",
        "recipients of ads",
        "recipients of revenue",
        "routing of webhook",
        "source of ads",
    ]
    assert "cost" in failed["metric margin"]
    assert "finn@example.com" in failed["routing of webhook"]
