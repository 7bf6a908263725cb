import json
import shutil
import socket
import subprocess

import httpx
import pytest

from tests.calls import IMAGE, ended, post, problem, submit
from tests.servers import Server, eventually, free_port, is_listening

CANNY = "/v1/edges/canny"
NGINX = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
  access_log off;
  client_body_temp_path body; proxy_temp_path proxy;
  fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
  proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
  server {{ listen 127.0.0.1:{stripping}; location /tools/edgecut/ {{ proxy_pass {url}/; }} }}
  server {{ listen 127.0.0.1:{keeping}; location /tools/edgecut/ {{ proxy_pass {url}; }} }}
}}
"""


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def printed_key(server):
    (event,) = server.events("API key")
    return event["key"]


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("locked"), api_keys="first, second", workers=1) as running:
        yield running


def test_set_keys_are_required_and_never_logged(locked):
    client = locked.client
    for sent in ("", "Bearer", "Bearer third", "Basic first"):
        refusal = post(client, CANNY, headers={"Authorization": sent} if sent else {})
        problem(refusal, 401)
        assert refusal.headers["www-authenticate"] == "Bearer"
    assert post(client, CANNY, headers=bearer("second")).status_code == 200
    problem(client.get("/metrics"), 401)
    for path in ("/", "/docs", "/openapi.json", "/healthz", "/readyz"):
        assert client.get(path).status_code == 200
    assert "first" not in locked.log_file.read_text()


def test_the_key_is_checked_before_the_body_is_read(locked):
    head = (
        f"POST {CANNY} HTTP/1.1\r\nHost: x\r\nContent-Length: 999\r\nExpect: 100-continue\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", locked.port), timeout=30) as connection:
        connection.sendall(head.encode())
        assert connection.recv(1000).startswith(b"HTTP/1.1 401")


def test_a_job_exists_only_for_its_key(locked):
    client, same = locked.client, {"Idempotency-Key": "1"}
    url = submit(client, headers=bearer("first") | same)
    output = ended(client, url, **bearer("first"))["outputs"]["labels.png"]
    for verb, path in (("GET", url), ("GET", output), ("POST", f"{url}/cancel"), ("DELETE", url)):
        problem(client.request(verb, path, headers=bearer("second")), 404, "job_not_found")
    assert client.get(output, headers=bearer("first")).status_code == 200
    assert submit(client, headers=bearer("second") | same) != url


@pytest.mark.parametrize("header", ["Forwarded", "X-Forwarded-For"])
def test_a_call_through_a_proxy_needs_the_printed_key(server, client, header):
    proxied = {header: "for=127.0.0.1"}
    problem(post(client, CANNY, headers=proxied), 401)
    assert post(client, CANNY, headers=proxied | bearer(printed_key(server))).status_code == 200


def test_beyond_loopback_a_key_is_made_and_kept(tmp_path):
    with Server(tmp_path, host="0.0.0.0", workers=0) as server:
        key = printed_key(server)
        problem(post(server.client, CANNY), 401)
        assert (server.data / "jobs.sqlite").stat().st_mode & 0o077 == 0
        server.kill()
        server.start().wait_until_ready()
        assert post(server.client, CANNY, headers=bearer(key)).status_code == 200


@pytest.mark.parametrize(("auth", "status"), [("off", 200), ("required", 401)])
def test_auth_can_be_forced_either_way(tmp_path, auth, status):
    with Server(tmp_path, auth=auth, workers=0) as server:
        for headers in ({}, {"X-Forwarded-For": "127.0.0.1"}):
            assert post(server.client, CANNY, headers=headers).status_code == status


def test_a_file_name_stays_text(server, client):
    name = '../../=cmd"\r\nX-Forged: é<b>.png'
    response = post(client, "/v1/segments/kmeans", (name, IMAGE), output="coco.json")
    assert "x-forged" not in response.headers
    assert response.json()["images"][0]["file_name"].startswith("=cmd")
    ended(client, submit(client, image=(name, IMAGE)))
    assert not any("cmd" in path.name for path in server.folder.rglob("*"))
    client.get("/v1/jobs/%0A%7B%22event%22", headers={"X-Request-ID": 'a" b'})
    assert all(json.loads(line) for line in server.log_file.read_text().splitlines())


@pytest.mark.skipif(not shutil.which("nginx"), reason="nginx is not installed")
def test_it_works_behind_nginx_under_a_prefix(tmp_path):
    ports = {"stripping": free_port(), "keeping": free_port()}
    with Server(tmp_path, root_path="/tools/edgecut/", workers=1) as server:
        (tmp_path / "nginx.conf").write_text(NGINX.format(url=server.url, **ports))
        command = ["nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "nginx.log"]
        with subprocess.Popen(command) as nginx:
            try:
                for port in ports.values():
                    eventually(lambda port=port: is_listening(port))
                    check_prefixed(f"http://127.0.0.1:{port}", printed_key(server))
            finally:
                nginx.terminate()


def check_prefixed(origin, key):
    with httpx.Client(base_url=origin, trust_env=False, timeout=60) as client:
        problem(post(client, f"/tools/edgecut{CANNY}"), 401)
        client.headers.update(bearer(key))
        url = submit(client, f"/tools/edgecut{CANNY}")
        assert url.startswith("/tools/edgecut/v1/jobs/")
        assert client.get(ended(client, url)["outputs"]["edges.png"]).status_code == 200
        document = client.get("/tools/edgecut/openapi.json").json()
        assert document["servers"] == [{"url": "/tools/edgecut"}]
        for page in ("", "docs", "swagger/swagger-ui.css", "playground/index.html", "readyz"):
            assert client.get(f"/tools/edgecut/{page}").status_code == 200
