"""What the console's tests share."""

from reference import moved
from serving import make_token


def card(page, title):
    return page.get_by_role("region", name=title)


def button(page, name):
    return page.get_by_role("button", name=name)


def visit(page, server, place, role="approve"):
    """As ada, who has that role."""
    if not hasattr(server, "ada"):
        server.ada = make_token(server.weir, "ada", role)
    page.goto(f"{server.url}/#/{place}{'&' if '?' in place else '?'}token={server.ada}")


def approve(page):
    page.get_by_label("I have read the difference").check()
    button(page, "Approve and replay").click()


def break_orders(shop):
    shop.send()
    shop.send(moved, status=1)
    shop.send_customer(status=1)
    return shop
