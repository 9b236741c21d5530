SOURCE, TARGET = "data/customers.csv", "out/customers-2025-03-01.csv"


def summary(event):
    return event["eventType"], *([one["name"] for one in event[side]] for side in ("inputs", "outputs"))


def test_a_success_reports_both_files_and_then_the_rows_written(example, run, events):
    project = example("own_operator")
    run("--lineage", "events.jsonl")

    start, complete = events("own_operator.deduplicate")
    assert summary(start) == ("START", [SOURCE], [TARGET])
    assert summary(complete) == ("COMPLETE", [SOURCE], [TARGET])
    assert not start["outputs"][0].get("outputFacets")
    assert complete["outputs"][0]["outputFacets"]["outputStatistics"]["rowCount"] == 2
    assert (project / TARGET).read_text() == "email,name\nana@example.com,Ana Silva\nbo@example.com,Bo\n"


def test_a_failure_reports_the_input_alone_and_the_error(example, run, events):
    example("own_operator")
    run("--lineage", "events.jsonl", "--conf", '{"key": "phone"}', status=1)

    start, fail = events("own_operator.deduplicate")
    assert summary(start) == ("START", [SOURCE], [TARGET])
    assert summary(fail) == ("FAIL", [SOURCE], [])
    assert "has no column 'phone'" in fail["run"]["facets"]["errorMessage"]["message"]
