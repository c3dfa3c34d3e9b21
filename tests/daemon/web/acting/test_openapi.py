import re

from jsonschema import Draft202012Validator
from openapi_spec_validator import validate
from werkzeug.datastructures import ImmutableMultiDict

from refreshd.daemon.store.database import writing
from tests.daemon.web.acting.desk import publish, story

NOT_JSON = ("views.", "acting.", "metrics.", "monitoring.", "style")


def closed(schema):
    """The same, but that a field which it does not name is wrong."""
    if not isinstance(schema, dict):
        return schema
    strict = {"additionalProperties": False} if schema.get("type") == "object" else {}
    return (strict if "properties" in schema else {}) | {k: closed(v) for k, v in schema.items()}


def template(rule):
    return re.sub(r"<(?:[^>]*:)?(\w+)>", r"{\1}", rule.rule)


def test_the_description_is_valid_and_holds_for_each_route_and_its_answers(desk, server, serve):
    publish(server)
    desk.crawl(server.url())
    server["/news/0"] = story(0, toll=30)
    desk.recrawl()
    page, url, site = desk.page(server.url("/news/0")).id, server.url("/news/0"), server.site
    served, read = serve(desk.store), set()

    class Noting(ImmutableMultiDict):
        def __getitem__(self, name):
            read.add(name)
            return super().__getitem__(name)

        def getlist(self, name):
            read.add(name)
            return super().getlist(name)

    class Request(served.app.request_class):
        parameter_storage_class = Noting

    served.app.request_class = Request
    described = served.api("GET", "openapi.json")
    validate(described)
    operations = {
        (m, path): each for path, item in described["paths"].items() for m, each in item.items()
    }
    assert set(operations) == {
        (method.lower(), template(rule))
        for rule in served.app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if not rule.endpoint.startswith(NOT_JSON)
    }
    components, answered = closed(described["components"]), set()

    def check(value, part):
        schema = part["content"]["application/json"]["schema"] | {"components": components}
        Draft202012Validator(schema).validate(value)

    def call(method, path, status=200, **body):
        read.clear()
        reply = served.client.open(path, method=method, json=body, headers=served.bearer)
        assert reply.status_code == status, reply.text
        rule, _ = served.app.url_map.bind("").match(path.partition("?")[0], method, True)
        operation = operations[key := (method.lower(), template(rule))]
        check(reply.json, operation["responses"][str(status) if status < 400 else "default"])
        if body:
            check(body, operation["requestBody"])
        if status < 400:
            answered.add(key)
            named = {each["name"] for each in operation["parameters"] if each["in"] == "query"}
            # A list of URLs looks for the filters of an export, only to refuse them.
            assert named <= read if key[1] == "/api/pages" else named == read, path
        return reply.json

    hook = server.url("/alert").replace("http:", "json:")
    call("POST", "/api/watches", 201, name="desk", notify=[hook], digest="0 8 * * *")
    call("PUT", "/api/watches/desk", name="desk", silent=True, notify=[hook])
    assert call("POST", "/api/watches/desk/test")["matches"]
    rule = call("POST", "/api/rules", 201, page_id=page, selector="div.fx")
    paths = f"""status activity sites sites/{site} pages export changes changes/latest openapi.json
        pages/{page} pages/{page}?version=1 page?url={url} pages/{page}/diff rules watches
        pages/{page}/ignore?part=1 search?q=الوزير search?q=50&history=1 watches/desk"""
    with writing(desk.store):
        for path in paths.split():
            call("GET", f"/api/{path}")
    call("GET", "/healthz")
    call("GET", "/api/pages/999", 404)
    call("POST", "/api/seeds", 400, urls=[])
    call("POST", "/api/seeds", urls=[url], alone=True)
    call("DELETE", f"/api/rules/{rule['id']}")
    call("DELETE", "/api/watches/desk")
    for path in (f"pages/{page}", f"sites/{site}"):
        call("POST", f"/api/{path}/recrawl")
        call("POST", f"/api/{path}/remove", purge=True)
    assert answered == set(operations)
