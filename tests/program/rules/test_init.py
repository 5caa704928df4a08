import random
import shlex

import yaml


def write_orders(weir, folder):
    rng = random.Random(1)
    for day in range(1, 6):
        rows = []
        for _ in range(20):
            net, tax = rng.randint(100, 9999), rng.randint(1, 999)
            row = {"net": net / 100, "tax": tax / 100, "total": (net + tax) / 100}
            rows.append(row | {"email": f"user{net}@example.com", "region": rng.choice(["eu", "us"])})
        weir.write(f"{folder}/orders-2025-01-0{day}.jsonl", rows)


def config(weir):
    return yaml.safe_load((weir.folder / "weir.yaml").read_text())


def test_init_writes_a_configuration_that_works_as_it_is(weir):
    write_orders(weir, "samples")
    weir.write("samples/customers.csv", "id,name\n1,Ann\n2,Bob\n")
    feeds = weir.json("init", "samples")["feeds"]
    written = config(weir)
    assert written["mode"] == "observe"
    assert sorted(written["feeds"]) == ["customers", "orders"]
    assert written["feeds"]["orders"] == {
        "sensitive": ["email"],
        "rules": {"total_is_its_parts": "total = net + tax"},
    }
    assert "@example.com" not in (weir.folder / "weir.yaml").read_text().replace("you@example.com", "")
    assert not (weir.folder / ".weir").exists()

    for feed in feeds:
        weir.run(*shlex.split(feed["learn"])[1:])
    weir.write(
        "new.jsonl", [{"net": 10.5, "tax": 1.5, "total": 13.5, "email": "user1@example.com", "region": "eu"}]
    )
    assert "rule_violated" in [
        found["kind"] for found in weir.json("ingest", "orders", "new.jsonl")["findings"]
    ]
    assert weir.held() == []


def test_the_commented_settings_are_valid(weir):
    write_orders(weir, "samples")
    weir.run("init", "samples")
    text = (weir.folder / "weir.yaml").read_text()
    for key in ("source:", "every:", "segment_by:", "owner:", "sink:", "metrics:", "  total:"):
        assert f"# {key}" in text
        text = text.replace(f"# {key}", key)
    weir.write("weir.yaml", text)
    assert list(weir.products()) == ["orders_all"]


def test_init_never_overwrites_unasked(weir):
    write_orders(weir, "samples")
    weir.write("weir.yaml", "mine")
    assert "--force" in weir.run("init", "samples", status=2).stderr
    assert config(weir) == "mine"
    weir.run("init", "samples", "--force", "--feed", "sales")
    assert list(config(weir)["feeds"]) == ["sales"]


def test_odd_field_names_stay_text(weir):
    rows = [{"a\nmode: enforce": n, "${HOME}": 2 * n + 1, "x: #y": 3 * n + 1} for n in range(1, 50)]
    weir.write("null/2025-01-01.jsonl", rows)
    weir.run("init", "null")
    assert config(weir)["mode"] == "observe"
    assert len(config(weir)["feeds"]["null"]["rules"]) == 1
    assert weir.json("ingest", "null", "null")["findings"] == []


def test_unreadable_samples_write_nothing(weir):
    weir.write("bad.jsonl", "{oops\n")
    assert "bad.jsonl" in weir.run("init", "bad.jsonl", status=2).stderr
    assert not (weir.folder / "weir.yaml").exists()


def test_learn_proposes_the_rules_that_the_feed_lacks(weir):
    write_orders(weir, "history")
    weir.write("weir.yaml", "feeds: {orders: {}}")
    assert "total = net + tax" in weir.run("learn", "orders", "history").stdout
    weir.write("weir.yaml", "feeds: {orders: {rules: {sum: total = net + tax}}}")
    assert weir.json("learn", "orders", "history", "--reset")["proposed_rules"] == []
