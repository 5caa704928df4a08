"""Changes of wrapping and spelling whose draft needs no edit."""

import datetime
import json
import random
from decimal import Decimal

import pytest
from mending import Feed, converted, renamed


def records(day):
    r = random.Random(day)
    rows = []
    for n in range(150):
        date = datetime.date(2026, 1, 5) + datetime.timedelta(day - r.randrange(5))
        props = {"plan": r.choice(["free", "pro"]), "seats": r.randint(1, 50)}
        rows.append(
            {
                "id": day * 1000 + n,
                "zip": f"{r.randrange(500, 99999):05}",
                "branch": f"{r.randrange(1, 900):06}",
                "price": f"{r.lognormvariate(3, 0.5):.2f}",
                "rider": r.choices(["Subscriber", "Customer", "Staff"], [75, 20, 5])[0],
                "state": r.choice(["New York", "New Jersey", "Rhode Island"]),
                "on": date.isoformat(),
                "serial": (date - datetime.date(1970, 1, 1)).days + 3,
                "weight": r.randint(500, 1500) / 10,
                "rate": r.randint(10, 990) / 1000,
                "gap": r.choice([None, r.randint(100, 900)]),
                "props": props,
                "payload": json.dumps(props),
                "packed": json.dumps(props, separators=(",", ":")),
                "tags": [r.choice("abc")],
                "lines": [{"sku": f"S{r.randrange(50)}"}],
            }
        )
    return rows


def flat(day):
    return [
        {key: value for key, value in row.items() if not isinstance(value, dict | list)}
        for row in records(day)
    ]


def days_since(*start):
    return lambda on: (datetime.date.fromisoformat(on) - datetime.date(*start)).days


def initials(state):
    return "".join(word[0] for word in state.split())


ANYWHERE = {
    "leading zeros": converted("zip", int),
    "leading zeros that every value had": converted("branch", int),
    "categories by their shares": converted(
        "rider", {"Subscriber": "member", "Customer": "casual", "Staff": "crew"}.get
    ),
    "categories by their initials": converted("state", initials),
    "days since 1970": converted("on", days_since(1970, 1, 1)),
    "a spreadsheet's days": converted("on", days_since(1899, 12, 30)),
    "dates without hyphens": converted("on", lambda on: int(on.replace("-", ""))),
    "days to dates": converted(
        "serial", lambda days: str(datetime.date(1970, 1, 1) + datetime.timedelta(days))
    ),
    "a new name and unit": lambda rows: renamed(price="price_cents")(
        converted("price", lambda price: str(int(Decimal(price) * 100)))(rows)
    ),
    "a new name, and pounds": lambda rows: renamed(weight="weight_lb")(
        converted("weight", lambda kg: round(kg * 2.20462, 1))(rows)
    ),
    "per cent": converted("rate", lambda rate: f"{rate:.1%}"),
    "a word for no value": converted("gap", lambda gap: gap or "unknown"),
}
IN_JSON = {
    "a type and a unit": converted("price", lambda price: int(Decimal(price) * 100)),
    "a decimal comma": converted("weight", lambda kg: str(kg).replace(".", ",")),
    "an object as text": converted("props", json.dumps),
    "a list as text": converted("tags", json.dumps),
    "text as an object": converted("payload", json.loads),
    "compact text as an object": converted("packed", json.loads),
    "a lone value for a list": converted("tags", lambda tags: tags[0]),
    "a lone object for a list": converted("lines", lambda lines: lines[0]),
    "a list for a value": converted("zip", lambda code: [code]),
}


@pytest.mark.parametrize(
    ("change", "ending"), [(c, "jsonl") for c in ANYWHERE | IN_JSON] + [(c, "csv") for c in ANYWHERE]
)
def test_the_draft_undoes_the_change(weir, change, ending):
    feed = Feed(weir, records if ending == "jsonl" else flat, ending=ending)
    feed.send((ANYWHERE | IN_JSON)[change])
    draft = feed.draft()["text"]
    report = feed.mend()
    assert report["passed"], f"{report['problems']}\n{draft}"
    feed.send((ANYWHERE | IN_JSON)[change])
    feed.send()
    assert feed.has_the_truth(), draft
    if ending == "jsonl":
        assert feed.got() == feed.truth
