"""Headless Chromium, through as much of WebDriver as the tests need."""

import base64
import os
import re
import shutil
import subprocess
from contextlib import contextmanager

import requests

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
DRIVER = shutil.which("chromedriver")
_FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--disable-dev-shm-usage", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *("--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
    "--hide-scrollbars",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]


class Browser:
    def __init__(self, http, url):
        self._http, self._url = http, url

    def call(self, path, method="POST", **body):
        reply = self._http.request(method, self._url + path, json=body, timeout=100)
        assert reply.ok, reply.text
        return reply.json()["value"]

    def devtools(self, command, **parameters):
        return self.call("/goog/cdp/execute", cmd=command, params=parameters)

    def resize(self, width, height):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.devtools("Emulation.setDeviceMetricsOverride", **metrics)

    def open(self, url):
        self.call("/url", url=url)

    def evaluate(self, expression):
        return self.call("/execute/sync", script=f"return {expression}", args=[])

    def find(self, selector):
        """Waits for the element, and gives its path."""
        (element,) = self.call("/element", using="css selector", value=selector).values()
        return f"/element/{element}"

    def click(self, selector):
        self.call(f"{self.find(selector)}/click")

    def type(self, selector, text):
        self.call(f"{self.find(selector)}/value", text=text)

    def complaints(self):
        return [entry["message"] for entry in self.call("/se/log", type="browser")]

    def screenshot(self):
        return base64.b64decode(self.devtools("Page.captureScreenshot")["data"])


@contextmanager
def chromium():
    with (
        subprocess.Popen([DRIVER, "--port=0"], stdout=subprocess.PIPE, text=True) as driver,
        requests.Session() as http,
    ):
        try:
            http.trust_env = False
            started = (re.search(r"successfully on port (\d+)", line) for line in driver.stdout)
            sessions = f"http://127.0.0.1:{next(filter(None, started))[1]}/session"
            wanted = {
                "goog:chromeOptions": {"binary": CHROMIUM, "args": _FLAGS},
                "timeouts": {"implicit": 60_000},
            }
            session = Browser(http, sessions).call("", capabilities={"alwaysMatch": wanted})
            browser = Browser(http, f"{sessions}/{session['sessionId']}")
            try:
                yield browser
            finally:
                browser.call("", "DELETE")
        finally:
            driver.terminate()
