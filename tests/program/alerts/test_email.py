import os
import subprocess
from pathlib import Path

import pytest
from peers import MailServer

CONFIG = """
feeds: {{orders: {{}}}}
products: {{all: {{inputs: {{orders: "*"}}}}}}
alerts: [{{email: ops@example.com, from: weir@example.com, smtp: "{url}", {keys}}}]
"""


def test_mail_goes_over_verified_tls_or_not_at_all(weir, tmp_path):
    certificate, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test "
    make += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-keyout", key, "-out", certificate], check=True)
    with (
        MailServer(tmp_path / "tls", "--tlscert", certificate, "--tlskey", key) as secure,
        MailServer(tmp_path / "plain") as plain,
    ):
        for server, complaint in [(plain.start(), "does not offer TLS"), (secure.start(), "certificate")]:
            weir.write("weir.yaml", CONFIG.format(url=server.url, keys="tls: true"))
            assert complaint in weir.run("doctor", "--send-test", status=1).stdout
            assert server.mails() == []

        weir.write("weir.yaml", CONFIG.format(url=secure.url, keys="tls: true, ca_file: cert.pem"))
        weir.run("doctor")
        assert secure.mails() == []
        weir.run("doctor", "--send-test")
        assert [mail["Subject"] for mail in secure.mails()] == ["[Weir] Test alert from Weir"]


def test_a_field_name_cannot_write_headers_or_end_the_mail(weir, tmp_path):
    field = "größe\r\nBcc: other@example.com\r\n.\r\n"
    with MailServer(tmp_path / "mail") as server:
        weir.write("weir.yaml", CONFIG.format(url=server.start().url, keys="severity: breaking"))
        for day in (1, 2, 3):
            records = [{"id": n} | ({field: n} if day < 3 else {}) for n in range(30)]
            weir.run("ingest", "orders", weir.write(f"2026-01-0{day}.jsonl", records), status=None)
        [mail] = server.mails()
        assert (mail["X-RcptTo"], mail["Bcc"]) == ("ops@example.com", None)
        assert "größe" in mail.get_content()
        assert "weir incident ack 1" in mail.get_content()


@pytest.mark.parametrize(("code", "later"), [("451", ["ana@example.com"]), ("550", [])])
def test_a_recipient_who_is_turned_away_is_tried_again_or_reported(weir, tmp_path, code, later):
    def recipients():
        return sorted(mail["X-RcptTo"] for mail in server.mails())

    answer = tmp_path / "ana@example.com"
    answer.write_text(code)
    with MailServer(tmp_path / "mail", handler="choosy_mailbox.ChoosyMailbox") as server:
        server.start(env=os.environ | {"PYTHONPATH": str(Path(__file__).parent)})
        config = CONFIG.format(url=server.url, keys="severity: breaking")
        weir.write("weir.yaml", config.replace("ops@example.com", "[ana@example.com, ops@example.com]"))
        said = weir.run("incident", "contain", "orders", "--reason", "a doubt").stderr
        assert f"SMTP code {code}" in said
        weir.run("check")
        assert recipients() == ["ops@example.com"]
        answer.unlink()
        for _ in range(2):
            weir.run("check")
        assert recipients() == [*later, "ops@example.com"]
