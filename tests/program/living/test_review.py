from till import cents, sales


def review(weir):
    return weir.json("review", "f")["feeds"][0]


def test_marks_and_settlements_say_how_often_weir_was_right(weir, make_till):
    till = make_till()
    quiet = till.send(sales(12, 21), status=0)["findings"][0]["id"]
    assert f"weir mark {quiet} noise" in str(till.told()[0])
    assert f"(finding {quiet})" in weir.run("findings").stdout
    till.send(status=0)
    till.send(channel=None, status=1)
    assert (
        "accepted as a false alarm"
        in weir.run("accept", "1", "--reason", "a test day", "--false-alarm").stdout
    )
    assert "Accepted as a false alarm: a test day" in weir.run("incident", "show", "1").stdout
    till.send(amount=cents, status=1)
    till.mend("2")
    assert (review(weir)["right"], review(weir)["judged"]) == (1, 2)

    weir.run("mark", quiet, "noise")
    assert review(weir)["warnings"] == {"total": 1, "right": 0, "wrong": 1}
    assert weir.json("mark", quiet, "useful")["mark"] == "useful"
    assert review(weir)["incidents"] == {"total": 2, "right": 1, "wrong": 1}
    assert "2 of 3" in weir.run("review").stdout and review(weir)["observed"] is None
    assert "useful or as noise" in weir.run("mark", quiet, "meh", status=2).stderr


def test_a_clean_week_is_ready_and_is_told_once(weir, make_till):
    till = make_till(mode="observe")
    for _ in range(6):
        till.send(status=0)
    assert review(weir)["observed"]["reasons"] == ["it has been observed for 6 of 7 days"]
    assert till.told() == []
    for _ in range(2):
        till.send(status=0)
    [alert] = till.told()
    assert alert["title"] == "In 7 days of observe mode, Weir would have held nothing. f is ready for enforce"
    assert "`weir review f` says whether it is ready" in weir.run("status").stdout


def test_what_it_would_have_held_must_be_judged_and_a_false_alarm_needs_another_week(weir, make_till):
    till = make_till(mode="observe")
    for day in range(7):
        till.send(status=0, **({"channel": None} if day == 4 else {}))
        if day == 4:
            assert "open (would be held)" in weir.run("status").stdout
            assert "is open in observe mode" in weir.run("status").stdout
    observed = review(weir)["observed"]
    [hold] = observed["would_have_held"]
    assert (hold["products"], hold["right"], observed["ready"]) == (["channels"], None, False)
    assert f"weir mark {hold['finding']} useful" in observed["reasons"][0]

    weir.run("mark", hold["finding"], "useful")
    assert review(weir)["observed"]["ready"]
    weir.run("mark", hold["finding"], "noise")
    assert review(weir)["observed"]["reasons"] == ["incident 1 was a false alarm; observe it for 5 days more"]
    for _ in range(5):
        till.send(status=0)
    assert review(weir)["observed"]["ready"]


def test_the_week_begins_when_observing_does(weir, make_till):
    till = make_till()
    for _ in range(8):
        till.send(status=0)
    till.config["mode"] = "observe"
    till.save()
    till.send(status=0)
    assert review(weir)["observed"]["days"] == 0 and till.told() == []
