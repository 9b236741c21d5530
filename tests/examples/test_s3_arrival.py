from concurrent.futures import ThreadPoolExecutor
from urllib.request import Request, urlopen

PRICES = b"tea,3\ncoffee,4\n"


def test_a_key_that_arrives_during_the_wait_is_archived(
    example, run, serve, port, airflow_python, wait_until
):
    example("s3_arrival", ports={5055: port})
    log = serve(airflow_python, "-m", "moto.server", "-H", "127.0.0.1", "-p", port)
    bucket = f"http://127.0.0.1:{port}/prices"
    # moto wants a signature on a request for a private object, but doesn't check it.
    headers = {"Authorization": "AWS fake-key:unchecked", "Content-Type": "text/csv"}

    with ThreadPoolExecutor() as pool:
        running = pool.submit(run)
        wait_until(lambda: running.done() or "HEAD /prices/incoming/2025-03-01.csv" in log.read_text())
        if not running.done():
            urlopen(Request(f"{bucket}/incoming/2025-03-01.csv", PRICES, headers, method="PUT")).close()
        wait = running.result().json["tasks"]["wait"]

    assert (wait["state"], wait["tries"]) == ("success", 1)
    assert wait["reschedules"] >= 1
    with urlopen(Request(f"{bucket}/archive/2025-03-01.csv", headers=headers)) as archived:
        assert archived.read() == PRICES
