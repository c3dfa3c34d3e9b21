"""Proxies, certificates, and where a site's secrets may go."""

import base64
import datetime
import logging
import ssl

import pytest
import trustme

from refreshd.daemon.config.settings import SiteSettings
from refreshd.daemon.fetch.records import Cause, RobotsFile
from refreshd.daemon.fetch.routes import Router
from tests.daemon.fetch.conftest import Authority
from tests.daemon.fetch.proxy import Proxy
from tests.server import Reply, redirect

SECRET = "s3cret-value"


@pytest.fixture
def proxy_to():
    proxies = []
    yield lambda *args: proxies.append(Proxy(*args)) or proxies[-1]
    for proxy in proxies:
        proxy.stop()


def with_password(proxy):
    return proxy.url("").replace("//", f"//me:{SECRET}%40@")


def test_an_unknown_authority_gets_a_clear_reason_and_no_downgrade(serve, fetcher, authority):
    server = serve(tls=authority.context())
    outcome = fetcher.get(server.url())
    assert outcome.cause is Cause.TLS and "ca_file" in outcome.reason
    assert (server.connections, server.log) == (1, [])


def test_a_ca_file_is_trusted_for_its_own_site_only(serve, fetcher, authority):
    site, other = serve(tls=authority.context()), serve(tls=authority.context())
    fetcher.lease(site.url(), ca_pem="# هيئة\n" + authority.pem)
    assert [fetcher.get(site.url()).status for _ in range(3)] == [404] * 3
    assert site.connections == 1
    assert fetcher.get(other.url()).cause is Cause.TLS


def test_the_intermediate_that_a_server_forgets_is_enough_as_ca_file(
    serve, start, authority, tmp_path
):
    intermediate = Authority(authority.ca.create_child_ca())
    leaf = intermediate.ca.issue_cert("127.0.0.1")
    (tmp_path / "leaf").write_bytes(leaf.private_key_pem.bytes() + leaf.cert_chain_pems[0].bytes())
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "leaf")
    server, fetcher = serve(tls=context), start()
    fetcher.lease(server.url(), ca_pem=authority.pem)
    assert "ca_file" in fetcher.get(server.url()).reason
    fetcher.lease(server.url(), ca_pem=intermediate.pem)
    assert fetcher.get(server.url()).status == 404


def test_a_ca_file_excuses_neither_a_wrong_name_nor_expiry(serve, fetcher, authority):
    expired = authority.context(not_after=datetime.datetime(2020, 1, 1))
    for context, word in [(authority.context("other.test"), "mismatch"), (expired, "expired")]:
        server = serve(tls=context)
        fetcher.lease(server.url(), ca_pem=authority.pem)
        assert word in fetcher.get(server.url()).reason


@pytest.mark.parametrize("cipher", ["AES128-GCM-SHA256", "AES256-SHA", "ECDHE-RSA-AES128-SHA"])
def test_older_ciphers_need_a_setting_that_the_reason_names(serve, start, authority, cipher):
    context = authority.context(key_type=trustme.KeyType.RSA)
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    context.set_ciphers(cipher)
    old, other = serve(tls=context), serve(tls=context)
    fetcher = start(sites=[SiteSettings(old.site, legacy_tls=True)])
    assert "the certificate is not trusted" in fetcher.get(old.url()).reason
    for server in (old, other):
        fetcher.lease(server.url(), ca_pem=authority.pem)
    assert fetcher.get(old.url()).status == 404
    assert "legacy_tls = true" in fetcher.get(other.url()).reason


def test_a_ca_file_without_a_certificate_is_named(serve, fetcher, authority):
    server = serve(tls=authority.context())
    fetcher.lease(server.url(), ca_pem="hello")
    assert fetcher.get(server.url()).reason == "the site's ca_file holds no PEM certificate"


def test_the_environment_can_name_the_ca_bundle(serve, fetcher, authority, tmp_path, monkeypatch):
    server = serve(tls=authority.context())
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
    assert "ca.pem" in fetcher.get(server.url()).reason
    (tmp_path / "ca.pem").write_text(authority.pem)
    assert fetcher.get(server.url()).status == 404


@pytest.mark.parametrize("variable", ["http_proxy", "HTTP_PROXY", "ALL_PROXY"])
def test_the_environments_proxy_is_used(server, fetcher, proxy_to, monkeypatch, variable):
    proxy = proxy_to(server)
    monkeypatch.setenv(variable, with_password(proxy))
    fetched = fetcher.fetch("http://news.test/%E3")
    assert server.targets() == ["http://news.test/robots.txt", "http://news.test/%E3"]
    assert base64.b64encode(f"me:{SECRET}@".encode()).decode() in proxy.heads[0]
    assert (fetched.host.address, proxy.connections) == (None, 1)


@pytest.mark.parametrize(
    ("proxy", "origin", "site_proxy", "used"),
    [
        ("proxy.test:3128", "http://news.test", None, "proxy.test"),
        ("proxy.test:3128", "https://news.test", None, None),
        ("proxy.test:3128", "http://www.direct.test", None, None),
        ("proxy.test:3128", "http://pinned.test", None, None),
        ("proxy.test:3128", "http://news.test", "", None),
        ("proxy.test:3128", "http://www.direct.test", "http://own.test", "own.test"),
        ("proxy.test:3128", "http://127.0.0.2", None, None),
        ("proxy.test:3128", "http://app.localhost", None, None),
        ("http://127.0.0.1:3128", "http://127.0.0.2", None, "127.0.0.1"),
    ],
)
def test_which_proxy_serves_an_origin(monkeypatch, proxy, origin, site_proxy, used):
    monkeypatch.setenv("http_proxy", proxy)
    monkeypatch.setenv("no_proxy", "direct.test")
    route = Router({"pinned.test": "127.0.0.1"}).route(origin, site_proxy, None)
    assert (route.proxy and route.proxy.host) == used


@pytest.mark.parametrize("secure_proxy", [False, True])
def test_https_is_tunnelled_and_each_side_sees_only_its_own_secret(
    serve, start, authority, proxy_to, secure_proxy
):
    server = serve(tls=authority.context("news.test"))
    server["/"] = "page" * 20_000
    proxy = proxy_to(server, authority.context() if secure_proxy else None)
    site = SiteSettings("news.test", proxy=with_password(proxy), headers={"X-Key": "site-key"})
    fetcher = start(sites=[site])
    fetcher.lease("https://news.test/", ca_pem=authority.pem)
    assert [len(fetcher.get("https://news.test/").body) for _ in range(2)] == [80_000] * 2
    (head,) = proxy.heads
    assert head.startswith("CONNECT news.test:443 ") and "Proxy-Authorization" in head
    assert "site-key" not in head and server.log[-1].headers["x-key"] == "site-key"
    assert "proxy-authorization" not in server.log[-1].headers


@pytest.mark.parametrize(
    ("scheme", "refusal", "reason"),
    [
        ("http", b"HTTP/1.1 407 Who\r\n\r\n", "the proxy answered 407"),
        ("https", b"HTTP/1.1 407 Who\r\n\r\n", "the proxy answered 407"),
        ("https", b"\x05\xff\n", "the proxy failed: the answer is not HTTP"),
        ("http", None, "the proxy failed: connection refused"),
    ],
)
def test_a_failing_proxy_is_blamed_and_not_gone_round(
    server, start, proxy_to, dns, scheme, refusal, reason
):
    proxy = proxy_to(server)
    proxy.refusal = Reply(raw=refusal)
    if refusal is None:
        proxy.stop()
    fetcher = start(sites=[SiteSettings("news.test", proxy=with_password(proxy))])
    outcome = fetcher.get(f"{scheme}://news.test/")
    assert (outcome.cause, outcome.reason, dns.asked) == (Cause.PROXY, reason, [])


def test_a_proxy_of_another_kind_is_refused_without_its_password(server, start):
    site = SiteSettings(server.site, proxy=f"ftp://me:{SECRET}@{server.site}")
    outcome = start(sites=[site]).get(server.url())
    assert outcome.cause is Cause.PROXY and SECRET not in outcome.reason


def test_a_dripping_proxy_is_cut_at_the_deadline(server, start, proxy_to):
    proxy = proxy_to(server)
    proxy.refusal = Reply(raw=b"HTTP/1.1 200 " + b"O" * 5000, drip_head=0.02)
    fetcher = start(timeout=0.2, sites=[SiteSettings("news.test", proxy=proxy.url(""))])
    fetcher.lease("https://news.test/", robots=(RobotsFile("https://news.test", b""),))
    assert fetcher.get("https://news.test/").cause is Cause.DEADLINE


def test_a_proxy_is_no_way_to_a_refused_address(server, start, proxy_to):
    proxy = proxy_to(server)
    fetcher = start(allow_networks=(), sites=[SiteSettings(server.site, proxy=proxy.url(""))])
    assert fetcher.get(server.url()).cause is Cause.ADDRESS_REFUSED
    assert proxy.connections == 0


def secret_site(server):
    headers = {"Authorization": f"Bearer {SECRET}", "Cookie": f"pasted={SECRET}"}
    return SiteSettings(server.site, headers=headers, cookies={"edition": "عربي"})


def test_a_sites_headers_and_cookies_are_sent_to_it(server, start):
    server["/"] = Reply(headers={"Set-Cookie": "pasted=renewed"})
    start(sites=[secret_site(server)]).fetch_all([server.url()] * 2)
    first, second = (hit.headers["cookie"].encode("latin-1").decode() for hit in server.hits("/"))
    assert (first, second) == (f"pasted={SECRET}; edition=عربي", "pasted=renewed; edition=عربي")
    assert {hit.headers["authorization"] for hit in server.log} == {f"Bearer {SECRET}"}


@pytest.mark.parametrize("address", ["127.0.0.1", "127.0.0.2"], ids=["other port", "other host"])
def test_secrets_never_go_to_another_host(serve, start, address):
    site, other = serve(), serve(address)
    site["/robots.txt"] = Reply(
        status=302, headers={"Location": other.url("/rules"), "Set-Cookie": f"session={SECRET}"}
    )
    site["/"] = redirect(other.url())
    fetcher = start(sites=[secret_site(site)])
    fetcher.fetch(fetcher.get(site.url()).url)
    assert other.targets() == ["/rules", "/robots.txt", "/"]
    assert not any({"cookie", "authorization"} & hit.headers.keys() for hit in other.log)


def test_secrets_do_not_follow_a_redirect_from_https_to_http(serve, start, authority):
    secure, clear = serve(tls=authority.context()), serve()
    secure["/robots.txt"] = redirect(clear.url("/robots.txt"))
    fetcher = start(sites=[SiteSettings("127.0.0.1", headers={"X-Key": SECRET})])
    fetcher.lease(secure.url(), ca_pem=authority.pem)
    fetcher.fetch(secure.url())
    assert [hit.headers.get("x-key") for hit in secure.log + clear.log] == [SECRET, SECRET, None]


def test_secrets_stay_out_of_stored_headers(server, start):
    server["/"] = lambda hit: Reply(
        headers={
            "Set-Cookie": f"session={SECRET}",
            "X-Echo": hit.headers["authorization"],
            "Server": "nginx",
        }
    )
    page = start(sites=[secret_site(server)]).get(server.url())
    assert ("server", "nginx") in page.headers and SECRET not in repr(page)


def test_secrets_stay_out_of_reasons_and_logs(server, start, caplog):
    def fail(_url):
        raise ValueError(SECRET)

    caplog.set_level(logging.DEBUG)
    broken = SiteSettings(server.site, headers={"Authorization": f"{SECRET}\r\nX: y"})
    unsendable = start(sites=[broken]).get(server.url())
    server["/"] = redirect("/a")
    fetcher = start(sites=[secret_site(server)])
    fetcher.lease(server.url(), admits=fail)
    internal = fetcher.get(server.url())
    assert (unsendable.cause, internal.cause) == (Cause.BAD_URL, Cause.INTERNAL)
    assert "ValueError" in caplog.text
    assert SECRET not in unsendable.reason + internal.reason + caplog.text
