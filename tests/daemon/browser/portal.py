"""A ministry's portal as a single-page app, on the Vue of Debian's libjs-vue."""

import json
from pathlib import Path

import pytest

from refreshd.daemon.browser.chromium import missing
from refreshd.daemon.config.settings import FetchSettings
from tests.crawling import prose
from tests.server import Reply

VUE = Path("/usr/share/javascript/vue/vue.min.js")

needs_browser = pytest.mark.skipif(
    missing(FetchSettings()) is not None, reason="needs Chromium and the browser extra"
)
needs_vue = pytest.mark.skipif(not VUE.exists(), reason="needs Debian's libjs-vue")

APP = """
new Vue({
  el: "#app",
  data: {page: null, failed: false},
  template: `<main>
    <article v-if="page"><h1>{{ page.title }}</h1><img src="/photo.jpg">
      <p v-for="text in page.paragraphs">{{ text }}</p>
      <ul><li v-for="link in page.links"><a :href="link">{{ page.title }} {{ link }}</a></li></ul>
    </article>
    <p v-else-if="failed">عذرا، لم نتمكن من عرض هذه المادة، ويمكنك العودة إليها في وقت لاحق.</p>
    <p v-else>جاري التحميل...</p></main>`,
  async created() {
    try {
      const path = location.hash.slice(1) || location.pathname;
      this.page = await (await fetch("/api" + path)).json();
      document.title = this.page.title;
    } catch { this.failed = true; }
  },
});
"""


def shell(*sources, script="", body='<div id="app"></div>'):
    tags = "".join(f'<script src="{source}"></script>' for source in sources)
    return (
        '<!doctype html><html lang="ar"><head><meta charset="utf-8"><title>البوابة</title>'
        f'<link rel="stylesheet" href="/app.css"></head><body>{body}{tags}'
        f"<script>{script}</script></body></html>"
    )


def javascript(text, **headers):
    return Reply(text, headers={"Content-Type": "text/javascript; charset=utf-8", **headers})


def data(value, **headers):
    return Reply(json.dumps(value), headers={"Content-Type": "application/json", **headers})


def publish(server, path, links=(), edition=1):
    paragraphs = [prose(f"{path} {number}") for number in range(3)] + [ending(path, edition)]
    article = {"title": prose(path, 6), "paragraphs": paragraphs, "links": links}
    server[f"/api{path}"] = data(article, ETag=f'"{edition}"')


def ending(path, edition=1):
    return prose(f"{path} edition {edition}", 20)


def open_portal(server, *paths, cdn=None):
    (cdn or server)["/vue.js"] = javascript(VUE.read_bytes(), ETag='"vue"')
    server["/app.js"] = javascript(APP, ETag='"app"')
    server["/app.css"] = Reply(
        "@font-face {font-family: a; src: url(/a.woff)} body {font-family: a}",
        headers={"Content-Type": "text/css"},
    )
    for path in ("/", *paths):
        server[path] = Reply(
            shell((cdn or server).url("/vue.js"), "/app.js"), headers={"ETag": "1"}
        )
        publish(server, path, paths if path == "/" else ())
