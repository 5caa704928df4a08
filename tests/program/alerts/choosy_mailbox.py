"""For aiosmtpd: a Maildir whose server answers an address with the code in the file of that name."""

from pathlib import Path

from aiosmtpd.handlers import Mailbox


class ChoosyMailbox(Mailbox):
    async def handle_RCPT(self, server, session, envelope, address, options):
        code = Path(self.mail_dir).parent / address
        if code.exists():
            return f"{code.read_text()} Not now"
        envelope.rcpt_tos.append(address)
        return "250 OK"
