import pytest


@pytest.mark.parametrize(
    ("web", "host", "status"),
    [
        ({}, "127.0.0.1:8640", 200),
        ({}, "LOCALHOST.:9000", 200),
        ({}, "[::1]:8640", 200),
        ({}, "rebound.example:8640", 403),
        ({}, "localhost.rebound.example", 403),
        ({}, "127.0.0.1.rebound.example", 403),
        ({}, "localhost@rebound.example", 403),
        ({}, "192.0.2.7", 403),
        ({}, "", 403),
        ({"allow_hosts": ("crawler.example",)}, "crawler.example:443", 200),
        ({"allow_hosts": ("crawler.example",)}, "x.crawler.example", 403),
        ({"listen": "0.0.0.0:8640", "token": "t"}, "192.0.2.7:8640", 200),
        ({"listen": "0.0.0.0:8640", "token": "t"}, "rebound.example", 403),
    ],
)
def test_only_known_names_are_answered(fill, client_with, web, host, status):
    for path in ("/healthz", "/"):
        response = client_with(**web).get(
            path, auth=("", "t"), environ_overrides={"HTTP_HOST": host}
        )
        assert response.status_code == status


@pytest.mark.parametrize("token", ["plain", "a=b:c==", "سر"])
def test_the_token_is_a_bearer_or_a_password(fill, client_with, token):
    client = client_with(token=token)
    bearer = {"HTTP_AUTHORIZATION": f"Bearer {token}".encode().decode("latin-1")}
    assert client.get("/healthz", environ_overrides=bearer).status_code == 200
    assert client.get("/healthz", auth=("anyone", token)).status_code == 200


@pytest.mark.parametrize(
    "header",
    ["", "Bearer", "Bearer secre", "Bearer secrets", "Basic !", "Basic é", "Digest secret"],
)
def test_without_the_token_nothing_is_answered(fill, client_with, header):
    client = client_with(token="secret")
    for path in ("/", "/api/status", "/healthz", "/metrics", "/style.css", "/nowhere"):
        response = client.get(path, headers={"Authorization": header})
        assert response.status_code == 401
        assert response.headers["WWW-Authenticate"].startswith("Basic")
