def test_amounts_may_have_commas(leoflow_run):
    rows = [{"amount": "1,000"}, {"amount": "5"}]
    run = leoflow_run("daily_sales", task="total", results={"extract": rows})
    assert run.results["total"] == 1005


def test_nothing_is_published_without_the_rows(leoflow_run):
    run = leoflow_run("daily_sales", date="2025-03-01", results={"extract": OSError("no file")})
    assert run.states["publish"] == "upstream_failed"
