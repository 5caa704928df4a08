"""Seeded, nested order events as JSON Lines. A shorter run is the start of a longer one."""

import random
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

BLOCK = 50_000  # Records that share a seed, so that blocks can be made side by side.
FIRST_SECOND = 1_760_000_000
ORDERS_A_SECOND = 10
COUNTRIES = ("US", "DE", "FR", "BR", "IN")
BASKET_SIZES = (1, 1, 1, 2, 3)


def block(start: int, stop: int) -> bytes:
    """The events numbered from `start`, a multiple of BLOCK, up to `stop`."""
    source = random.Random(start)
    draw = source.random
    lines = []
    created = ""
    for number in range(start, stop):
        second = FIRST_SECOND + number // ORDERS_A_SECOND
        if number % ORDERS_A_SECOND == 0:
            created = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(second))
        basket = []
        total = 0.0
        for _ in range(BASKET_SIZES[int(draw() * 5)]):
            quantity = 1 + int(draw() * 4)
            price = round(source.lognormvariate(3, 1), 2)
            total += quantity * price
            basket.append(f'{{"sku":"SKU-{int(draw() * 50_000):05}","qty":{quantity},"price":{price}}}')
        premium = "true" if draw() < 0.2 else "false"
        coupon = f'"SAVE{int(draw() * 30)}"' if draw() < 0.2 else "null"
        lines.append(
            f'{{"order_id":"{source.getrandbits(64):016x}","ts":{second},'
            f'"user":{{"id":{int(draw() * 1e6)},"country":"{COUNTRIES[int(draw() * 5)]}",'
            f'"premium":{premium}}},"category_code":"c{int(draw() * 12)}.{int(draw() * 8)}",'
            f'"amount":"{total:.2f}","currency":"USD","coupon":{coupon},'
            f'"items":[{",".join(basket)}],"created_at":"{created}"}}\n'
        )
    return "".join(lines).encode()


def write(path: Path, count: int) -> None:
    starts = range(0, count, BLOCK)
    with ProcessPoolExecutor() as pool, path.open("wb") as file:
        file.writelines(pool.map(block, starts, [min(start + BLOCK, count) for start in starts]))
