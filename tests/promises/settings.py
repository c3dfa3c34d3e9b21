"""Every setting of the release, with values as its users wrote them."""

import re
import tomllib

# Each value is TOML. One that is not a table or a list is also given to --set, without its quotes.
SAMPLES = {
    "store": ['"refreshd-data"', '"~/copy"', '"${PROMISED}/copy"'],
    "crawl.seeds": ["[]", '["https://news.example/", "مثال.example"]'],
    "crawl.seeds_file": ['"seeds.txt"', '"seeds.csv"'],
    "crawl.scope": ['"host"', '"domain"', '"path"'],
    "crawl.max_depth": ["0", "20"],
    "crawl.max_pages": ["1", "1_000_000"],
    "crawl.when_full": ['"stop"', '"displace"'],
    "crawl.languages": ["[]", '["ar", "en"]', '"ar"'],
    "crawl.sitemaps": ["true", "false"],
    "crawl.feeds": ["true", "false"],
    "fetch.contact": ['"https://library.example/crawler"', '"crawler@library.example"'],
    "fetch.delay": ["0", "1.5", '"250ms"', '"90s"', '"5m"'],
    "fetch.per_host": ["4"],
    "fetch.per_address": ["8"],
    "fetch.timeout": ["30", '"30s"'],
    "fetch.max_bytes": ["10_000_000"],
    "fetch.allow_networks": ["[]", '["10.0.0.0/8", "fd00::/8"]'],
    "fetch.resolve": ["{}", '{ "news.example" = "127.0.0.2", ".test" = "127.0.0.1" }'],
    "refresh.policy": ['"curve"', '"bound"', '"poisson"', '"adaptive"', '"uniform"'],
    "refresh.reduction": ['"asr"', '"as"', '"a"', '"none"'],
    "refresh.fetches_per_day": ["50_000", "0.5"],
    "refresh.min_interval": ["0.05", '"5m"', '"1h30m"'],
    "refresh.max_interval": ["3600", '"6h"', '"30d"'],
    "farm.workers": ['"auto"', "0", "4"],
    "farm.threads": ["16"],
    "farm.assignment": ['"dynamic"', '"static"'],
    "farm.mode": ['"exchange"', '"firewall"', '"crossover"'],
    "farm.max_worker_bytes": ["1_500_000_000"],
    "retention.versions": ["1", "50"],
    "retention.bodies": ["3"],
    "retention.visits": ["50"],
    "retention.events": ['"90d"', "3600"],
    "web.listen": ['""', '"127.0.0.1:8640"', '"localhost:0"', '"[::1]:8640"'],
    "web.token": ['"a-long-and-secret-token"', '"${PROMISED}"'],
    "web.allow_hosts": ["[]", '["crawler.example"]'],
}

TABLES = r"""
[[sites]]
host = "news.example"
weight = 2.0
delay = "5s"
include = ["/news/", "/أخبار/", "https://news.example/sport", 're:^/\d{4}/', '^/[a-z]+/']
exclude = ["*?print=*", "/news/*/comments", "*.js", "/news$", "print=", "/%D8%A3/"]
content_selector = "article .story, table.rates"
ignore_selectors = [".most-read", "#ticker"]
exact = true
charset = "windows-1256"
headers = { Authorization = "Bearer ${PROMISED}" }
cookies = { edition = "ar" }
proxy = "http://proxy.example:3128"
ca_file = "news-ca.pem"
ranks = [1, 2, "node-b"]

[[sites]]
host = "*.news.example"
weight = 3
delay = 0
proxy = ""

[[sites]]
host = "مثال.example:8080"

[[recrawls]]
cron = "0 6 * * sun-thu"
host = "news.example"
pattern = "/prices/*"
timezone = "Africa/Cairo"

[[recrawls]]
cron = "@daily"
host = "news.example"

[[recrawls]]
cron = "*/15 8-17 1,15 * 7"
pattern = "https://news.example/prices"

[[webhooks]]
url = "https://hooks.example/refreshd"
secret = "${PROMISED}"
hosts = ["news.example"]
keywords = ["أسعار", "البنك المركزي"]
kinds = ["added", "changed", "gone", "moved", "removed", "reindexed"]
"""


def documented_defaults(path):
    """The values of config.toml, which tests/daemon/config holds equal to the defaults."""
    remembered = r"^# (?=(versions|bodies|visits|events) = )"
    return tomllib.loads(re.sub(remembered, "", path.read_text("utf-8"), flags=re.MULTILINE))
