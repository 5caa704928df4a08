"""A daily column goes dark under `weir serve`, and nobody asks. Alertmanager and the mail server are real."""

import random
import re
from datetime import date, timedelta

from peers import Alertmanager, MailServer, Receiver, eventually
from serving import Server

CONFIG = """
feeds:
  ads:
    severity: [{kind: stale, severity: info}]
    source: {directory: in, settle: 0s}
products:
  spend_report: {owner: growth@example.com, inputs: {ads: [spend_social]}, sink: {directory: out/spend}}
  revenue_report: {owner: finance@example.com, inputs: {ads: [revenue]}, sink: {directory: out/revenue}}
metrics:
  mer: {feed: ads, sql: "sum(revenue) / sum(100 + coalesce(spend_social, 0))"}
alerts:
  - {alertmanager: "${ALERTMANAGER}", resend: 1s, severity: breaking}
  - {email: owners, from: weir@example.com, smtp: "${SMTP}", severity: breaking}
"""


def drop_day(weir, number, dark=False):
    noise = random.Random(number)
    rows = [
        f"a{n},{'' if dark else round(noise.uniform(50, 90), 2)},{noise.uniform(400, 600):.2f}\n"
        for n in range(20)
    ]
    weir.write("in/.upload", "account,spend_social,revenue\n" + "".join(rows))
    (weir.folder / "in/.upload").rename(weir.folder / f"in/ads-{date(2026, 1, 1) + timedelta(number)}.csv")


def files_of(weir, product):
    return len(list((weir.folder / "out" / product).glob("ads/*")))


def test_the_alert_arrives_despite_outages_and_restarts_and_resolves(weir, tmp_path):
    with (
        Receiver() as on_call,
        Alertmanager(tmp_path / "alertmanager", on_call.url + "/") as alertmanager,
        MailServer(tmp_path / "mail") as mail,
    ):
        weir.env |= {"ALERTMANAGER": alertmanager.url, "SMTP": mail.url}
        weir.write("weir.yaml", CONFIG)
        with Server(weir) as server:
            for day in range(10):
                drop_day(weir, day)
            eventually(lambda: files_of(weir, "spend") == 10)

            # Both receivers are down when it happens, and Weir dies before they are back.
            drop_day(weir, 10, dark=True)
            eventually(
                lambda: all(
                    f"Alerts to {name} are failing" in server.log_path.read_text()
                    for name in ("email", "alertmanager")
                )
            )
            server.kill()
            server.start()
            alertmanager.start()
            mail.start()

            [alert] = eventually(alertmanager.active)
            assert (alert["labels"]["feed"], alert["labels"]["severity"]) == ("ads", "critical")
            eventually(lambda: [group["status"] for group in on_call.bodies("/")] == ["firing"])
            [first] = eventually(mail.mails)
            assert first["X-RcptTo"] == "growth@example.com"
            for text in (alert["annotations"]["description"], first.get_content()):
                for words in (
                    "spend_social",
                    "ads-2026-01-11.csv",
                    "Held: spend_report",
                    "Still running: revenue_report",
                    "weir incident show 1",
                ):
                    assert words in text
                assert re.search(r"mer is about [67]\d\.\d% too high", text)
            eventually(lambda: files_of(weir, "revenue") == 11)
            assert files_of(weir, "spend") == 10

            # Alertmanager forgets its alerts when it restarts.
            alertmanager.stop()
            alertmanager.start()
            assert eventually(alertmanager.active)[0]["fingerprint"] == alert["fingerprint"]
            eventually(lambda: len(on_call.bodies("/")) > 1)

            weir.run("accept", "1", "--reason", "the campaign has ended")
            eventually(lambda: not alertmanager.active())
            eventually(lambda: on_call.bodies("/")[-1]["status"] == "resolved")
            [_, last] = eventually(lambda: len(mail.mails()) > 1 and mail.mails())
            assert last["In-Reply-To"] == first["Message-ID"]
            assert "the campaign has ended" in last.get_content()
