import pytest
from till import Till


@pytest.mark.parametrize(
    ("key", "hint"),
    [("holidays", None), ("tolerat", "tolerate"), ("rulse", "rules"), ("segment", "segment_by")],
)
def test_a_key_is_suggested_only_when_it_is_near(weir, key, hint):
    weir.write("weir.yaml", f"feeds: {{f: {{{key}: 1}}}}")
    error = weir.run("status", status=2).stderr
    assert "The keys here are" in error and "calendar" in error
    assert f"did you mean '{hint}'?" in error if hint else "did you mean" not in error


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("stauts", "no command `weir stauts`; did you mean `weir status`?"),
        ("incidents list", "did you mean `weir incident`?"),
        ("incident shwo 1", "no command `weir incident shwo`; did you mean `weir incident show`?"),
        ("draft 1", "did you mean `weir repair draft`?"),
        ("frobnicate the feed", "no command `weir frobnicate`. `weir --help` lists them"),
        ("status one two", "did not expect one two"),
    ],
)
def test_an_unknown_command_gets_its_nearest(weir, typed, said):
    assert said in weir.run(*typed.split(), status=2).stderr


def test_gate_needs_no_secret(weir):
    secrets = {"HOOK": "http://127.0.0.1:1/hook", "KEY": "k", "DATABASE": "postgresql://127.0.0.1:1/none"}
    weir.env |= secrets
    till = Till(weir, {"job": {"inputs": {"f": ["amount"]}}, "other": {"inputs": {"f": ["channel"]}}}, days=2)
    till.send(amount=None, status=1)
    till.config["feeds"]["g"] = {"source": {"poll": "${HOOK}", "every": "1h"}}
    till.config["alerts"] = [{"slack": "${HOOK}"}]
    till.config["products"] |= {
        "hooked": {"inputs": {"g": "*"}, "sink": {"webhook": "${HOOK}", "secret": "${KEY}"}},
        "loaded": {"inputs": {"g": "*"}, "sink": {"postgres": "${DATABASE}", "table": "g"}},
    }
    till.save()
    answers = [weir.json("gate", name, status=None) for name in ("job", "other")]
    weir.env = {name: value for name, value in weir.env.items() if name not in secrets}
    assert [weir.json("gate", "job", status=1), weir.json("gate", "other")] == answers
    assert "HOOK is not set" in weir.run("check", status=2).stderr

    till.config["state"] = "${STATE}"
    till.save()
    assert "STATE is not set" in weir.run("gate", "other", status=2).stderr


def test_init_does_not_call_a_code_a_number(weir):
    rows = "".join(f"{'85123A' if n % 9 == 0 else 22000 + n},{n}\n" for n in range(90))
    weir.run("init", weir.write("retail.csv", "StockCode,Quantity\n" + rows))
    listing = [line.split()[1:] for line in (weir.folder / "weir.yaml").read_text().splitlines()]
    assert ["StockCode", "text"] in listing and ["Quantity", "number"] in listing


def test_an_unclosed_bracket_is_reported_on_its_own_line(weir):
    weir.write(
        "weir.yaml",
        "feeds:\n  f: {\n    every: 1d}\n  g: {every: 1d\n\n# note\nproducts:\n  p: {inputs: {f: [a]}}\n",
    )
    assert (
        "weir.yaml:4: not valid YAML: a { on this line is not closed" in weir.run("status", status=2).stderr
    )
