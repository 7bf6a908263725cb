import pytest
from prometheus_client.parser import text_string_to_metric_families

from app.settings import read_settings
from tests.calls import post
from tests.servers import Process, eventually


def scrape(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    return {
        (sample.name, *sorted(sample.labels.values())): sample.value
        for family in families
        for sample in family.samples
    }


def test_metrics_count_requests_waits_and_computations(client):
    before = scrape(client)
    post(client)
    post(client, "/v1/edges/sobel")
    client.get("/v1/jobs/unknown")
    for counted in [
        ("edgecut_requests_total", "/v1/edges/sobel", "200"),
        ("edgecut_requests_total", "/v1/jobs/{id}", "404"),
        ("edgecut_compute_seconds_count", "sobel"),
        ("edgecut_compute_seconds_count", "meanshift"),
        ("edgecut_queue_wait_seconds_count", "meanshift"),
    ]:
        eventually(lambda name=counted: scrape(client).get(name) == before.get(name, 0) + 1)


def test_a_request_and_its_job_are_logged_under_its_id(server, client):
    response = post(client, headers={"X-Request-ID": "trace-42"})
    assert response.headers["x-request-id"] == "trace-42"

    def events():
        return {one["event"] for one in server.events() if one.get("request_id") == "trace-42"}

    eventually(lambda: events() == {"request", "job succeeded"})


def test_a_port_that_is_taken_is_explained(server, tmp_path):
    second = Process(tmp_path, "serve", "--port", str(server.port)).start()
    assert second.process.wait(120) == 1
    assert "--port" in second.log_file.read_text()


@pytest.mark.parametrize(
    ("variables", "named"),
    [
        ({"DATABASE_URL": "postgresql://user:hunter2@db/edgecut"}, "STORAGE_URL"),
        ({"DATABASE_URL": "mysql://user:hunter2@db/edgecut"}, "DATABASE_URL"),
        ({"DATABASE_URL": "postgresql://db", "STORAGE_URL": "s3://bucket"}, "DATABASE_URL"),
        ({"STORAGE_URL": "/mnt/shared"}, "STORAGE_URL"),
        ({"STORAGE_URL": "file://relative"}, "STORAGE_URL"),
        ({"AUTH": "off", "API_KEYS": "hunter2"}, "API_KEYS"),
        ({"API_KEYS": " , "}, "API_KEYS"),
        ({"WORKERS": "many"}, "WORKERS"),
        ({"RETENTION": "a day"}, "RETENTION"),
    ],
)
def test_unusable_settings_are_explained_without_their_secrets(monkeypatch, variables, named):
    for name, value in variables.items():
        monkeypatch.setenv(f"EDGECUT_{name}", value)
    with pytest.raises(SystemExit, match=f"EDGECUT_{named}") as stop:
        read_settings()
    assert "hunter2" not in str(stop.value)
