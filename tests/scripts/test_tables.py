"""What the learners' commands say of the tables that they read."""

import json

from tests.scripts.shell import finish, start, write

TRIPS = """
    TripId,when,wind,choice
    1,2021-01-01,calm,go
    2,2021-01-01,calm,go
    3,2021-01-02,gusty,stay
    4,2021-01-02,gusty,stay
    """


def test_what_is_left_out_is_said_and_can_be_taken_back(tmp_path):
    write(tmp_path, trips_csv=TRIPS, new_csv="TripId,wind\n901,calm\n902,gusty\n")
    status, output, errors = finish(start(tmp_path, "id3", "trips.csv", "--test", "new.csv", "--json"))
    predictions = [(row["id"], row["predicted"]) for row in json.loads(output)["predictions"]]
    assert (status, predictions) == (0, [(901, "go"), (902, "stay")])
    assert "TripId  id, left out: an identifier (--numeric makes it a feature)" in errors
    assert "when    left out: dates (--nominal makes it a feature)" in errors
    _, output, errors = finish(
        start(tmp_path, "id3", "trips.csv", "--numeric", "TripId", "--nominal", "when")
    )
    assert "TripId <= 2.5" in output
    assert "left out" not in errors


def test_a_target_with_one_value_is_refused(tmp_path):
    write(tmp_path, trips_csv=TRIPS.replace("stay", "go"))
    status, output, errors = finish(start(tmp_path, "id3", "trips.csv"))
    assert (status, output) == (2, "")
    assert "'choice' has only one value, 'go'; name another with --target" in errors


def test_an_encoding_is_named_and_can_be_given(tmp_path):
    (tmp_path / "a.csv").write_bytes("wind,choice\ncalm,идти\ngusty,ждать\n".encode("koi8-r"))
    _, output, errors = finish(start(tmp_path, "1r", "a.csv", "--encoding", "koi8-r"))
    assert "ждать" in output
    assert "a.csv: read as koi8-r" in errors
