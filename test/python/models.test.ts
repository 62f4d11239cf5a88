import { afterAll, beforeAll, expect, test } from "vitest";
import { createTestDirectory, TestDirectory } from "../support/cli.js";
import { AWKWARD_NAMES, HOSTILE_TEXT, MODELS_API } from "./models-api.js";
import { generatePythonSdk, runPython } from "./support.js";

/** `client` gets its own request body back, and `respond` makes a client that gets a fixed response. */
const PRELUDE = `
import datetime, json, sys, time
from decimal import Decimal
import httpx
import sdk
from sdk import models

def create_client(handle, **options):
    return sdk.Client(http_client=httpx.Client(transport=httpx.MockTransport(handle)), **options)

def echo(request):
    sent.append(request.content.decode())
    return httpx.Response(200, content=request.content)

def respond(text, status=200):
    return create_client(lambda request: httpx.Response(status, text=text))

def catch(error_class, call):
    try:
        call()
    except error_class as error:
        return error
    raise AssertionError("no error")

sent = []
client = create_client(echo)
`;

const directory = new TestDirectory();
const run = (code: string, variables = {}) => runPython(directory, PRELUDE + code, variables);

beforeAll(() => generatePythonSdk(directory, MODELS_API, "sdk"));
afterAll(() => directory.remove());

test("keywords, pydantic's names and collisions keep their wire names, and descriptions stay text", async () => {
  const code = `
import inspect, os
names, text = json.loads(os.environ["DATA"])
wire = {name: [name] for name in names}
received = respond(json.dumps(wire)).api.names(body=models.Names())
assert not received.model_extra and received.to_dict() == wire
assert client.api.names(body=received) == received and json.loads(sent[0]) == wire
assert (received.class_, received.json_, received.foo_bar, received.foo_bar_2) == (["class"], ["json"], ["foo_bar"], ["fooBar"])
assert (received.links, received.plus_1, received.minus_1, received.list) == (["_links"], ["+1"], ["-1"], ["list"])
parameters = [name for name in inspect.signature(client.api.list).parameters if name not in ("rate", "request_options")]
client.api.list(**{name: [] for name in parameters})
assert sorted(json.loads(sent[1])) == sorted(names)
assert models.Surrogate(text="a").text == "a"
assert inspect.getdoc(models.Names) == text
assert inspect.getdoc(client.close_.import_).endswith(text.splitlines()[-1])`;
  await run(code, { DATA: JSON.stringify([AWKWARD_NAMES, HOSTILE_TEXT]) });
});

test("models accept additions, tell absent from None, and keep numbers exact", () =>
  run(`
text = '{"status":"new","pets":[{"petKind":"wolf","friend":{"petKind":"cat","lives":9}},{"petKind":"fish","fins":2}],"tree":["a",["b"]],"note":null,"big":9223372036854775807,"price":"1.10","rate":0.12345678901234567890123,"createdAt":"2026-01-02T03:04:05Z","blob":"/w==","added":1.50}'
values = respond(text).api.values(body=models.ValuesInput())
wolf, fish = values.pets
assert type(wolf) is models.Dog and type(wolf.friend) is models.Cat
assert type(fish) is sdk.UnknownVariant and fish.fins == 2
assert (values.status, values.big, values.blob, values.added) == ("new", 2**63 - 1, b"\\xff", 1.5)
assert (values.price, values.rate) == (Decimal("1.10"), Decimal("0.12345678901234567890123"))
assert values.created_at == datetime.datetime(2026, 1, 2, 3, 4, 5, tzinfo=datetime.timezone.utc)
assert values.to_dict()["pets"] == json.loads(text)["pets"] and values.to_dict()["blob"] == "/w=="
client.api.values(body=values)
assert sent.pop() == text, sent

assert "note" in client.api.values(body=models.ValuesInput(note=None)).model_fields_set
assert "note" not in client.api.values(body=models.ValuesInput()).model_fields_set
assert repr(models.Values(note=None, big=1)) == "Values(note=None, big=1)"
client.api.values(body=models.ValuesInput(pets=[models.Cat(pet_kind="cat", lives=1)]))
client.api.list(rate=Decimal("0.10"))
assert sent == ['{"note":null}', "{}", '{"pets":[{"petKind":"cat","lives":1}]}', '{"rate":0.10}'], sent
naive = models.ValuesInput(created_at=datetime.datetime(2026, 1, 1))
assert "body.createdAt is a naive datetime" in str(catch(sdk.InvalidInputError, lambda: client.api.values(body=naive)))

error = catch(sdk.InvalidOutputError, lambda: respond('{"pets":[{"petKind":"cat","lives":[]}]}').api.values(body=values))
assert "result.pets.0.petKind=cat.lives: Input should be a valid integer" in str(error), error
assert error.data == {"pets": [{"petKind": "cat", "lives": []}]} and error.status == 200

text = '{"pets":[{"petKind":"cat","added":1}],"price":"1.10"}'
partial = respond(text).api.values(body=values)
assert type(partial.pets[0]) is models.Cat and partial.price == Decimal("1.10") and partial.note is None
assert "\`Cat.lives\` has no value: the server omitted" in str(catch(AttributeError, lambda: partial.pets[0].lives))
assert "no attribute 'livs'" in str(catch(AttributeError, lambda: partial.pets[0].livs))
assert partial.to_dict() == json.loads(text)
client.api.values(body=partial)
assert sent.pop() == text`));

test("a dict in place of a model is sent with the wire names and the number formats of its class", () =>
  run(`
def send(**arguments):
    client.api.draw(**arguments)
    return sent.pop()

circle = {"shape_kind": "circle", "size": {"outer_radius": Decimal("0.10")}}
square = {"shape_kind": "square", "size": {"outer_radius": 1, "side_length": 2, "added_later": 3}}
assert send(layers=[{"owner_name": "a", "outline": [circle, [square]]}]) == (
    '{"layers":[{"ownerName":"a","outline":[{"shapeKind":"circle","size":{"outerRadius":0.10}},'
    '[{"shapeKind":"square","size":{"outer_radius":1,"sideLength":2,"added_later":3}}]]}]}'
)
assert send(layers=[{"id": 1, "ownerName": "a", "outline": sdk.UNSET}]) == '{"layers":[{"ownerName":"a"}]}'
assert send(labels={"foo_bar": "a"}) == '{"labels":{"fooBar":"a"}}'
assert send(labels={"foo_bar": "a", "other": "b"}) == '{"labels":{"foo_bar":"a","other":"b"}}'
error = catch(sdk.InvalidInputError, lambda: send(layers=[{"owner_name": "a", "ownerName": "b"}]))
assert "body.layers.0.ownerName is set twice" in str(error), error
assert send(scale=Decimal("2.50"), day=datetime.date(2026, 1, 2)) == '{"scale":2.50,"day":"2026-01-02"}'
error = catch(sdk.InvalidInputError, lambda: send(day=datetime.datetime.now(datetime.timezone.utc)))
assert "body.day must be a date" in str(error), error

import pydoc
assert "base_url: Replaces" in pydoc.render_doc(sdk)`));

test("errors are typed, options are checked, and models load on first use", () =>
  run(`
assert not [name for name in sys.modules if name.startswith(("sdk.models.", "sdk.resources."))]
error = catch(sdk.NotFoundError, respond('{"petKind":"cat","lives":0}', 404).close_.import_)
assert (error.code, error.status, error.data.lives) == ("declared-error", 404, 0)
assert "sdk.models.unused" not in sys.modules
error = catch(sdk.NotFoundError, respond('{"message":"gone"}', 404).close_.import_)
assert (error.code, error.data, str(error)) == ("http-error", {"message": "gone"}, "close.import: 404 Not Found: gone")
assert "This API has: none" in str(catch(TypeError, lambda: sdk.Client(auth={"token": "t"})))
assert "retry" in str(catch(TypeError, lambda: sdk.Client(retry=1)))
assert "timout" in str(catch(TypeError, lambda: client.api.list(request_options={"timout": 1})))
assert "got Timeout" in str(catch(TypeError, lambda: client.api.list(request_options={"timeout": httpx.Timeout(1)})))
assert "must be an \`httpx.AsyncClient" in str(catch(TypeError, lambda: sdk.AsyncClient(http_client=client._http)))
responses = []
client.api.list(request_options={"on_response": responses.append})
assert responses[0].status_code == 200
assert responses[0].request.extensions["timeout"] == {"connect": 10, "read": 300, "write": 300, "pool": None}

import asyncio
async def record(response):
    responses.append(response)
async_client = sdk.AsyncClient(http_client=httpx.AsyncClient(transport=httpx.MockTransport(echo)))
asyncio.run(async_client.api.list(request_options={"on_response": record}))
assert len(responses) == 2`));

test("a timeout ends a call to a server that never responds, in both clients", () =>
  run(`
import asyncio, socket
async def call_async(url):
    async with sdk.AsyncClient(base_url=url) as async_client:
        await async_client.close_.import_(request_options={"timeout": 0.05})
with socket.create_server(("127.0.0.1", 0)) as server:
    url = f"http://127.0.0.1:{server.getsockname()[1]}"
    with sdk.Client(base_url=url, timeout=0.05) as sync_client:
        catch(sdk.RequestTimeoutError, sync_client.close_.import_)
    catch(sdk.RequestTimeoutError, lambda: asyncio.run(call_async(url)))`));

test("the headers and auth of the caller's httpx client do not follow a redirect to another origin", () =>
  run(`
def redirect(request):
    sent.append((request.headers.get("x-key"), "authorization" in request.headers))
    is_first = request.url.host == "api.example.com"
    return httpx.Response(302, headers={"location": "https://cdn.example.com/"}) if is_first else httpx.Response(200, json=[])
http = httpx.Client(transport=httpx.MockTransport(redirect), headers={"x-key": "k"}, auth=("u", "p"), follow_redirects=True)
sdk.Client(http_client=http).close_.import_()
assert sent == [("k", True), (None, False)], sent
catch(sdk.RedirectError, sdk.Client(http_client=http, redirects="same-origin").close_.import_)`));

test("--package writes a project, and --only a subset", async () => {
  const project = createTestDirectory();
  generatePythonSdk(project, MODELS_API, "out", "--package", "acme-pets", "--only", "close");
  expect(project.read("out/pyproject.toml")).toContain('name = "acme-pets"\nversion = "2.3.4"');
  const code = 'import acme_pets as sdk; print(hasattr(sdk.Client, "api"), dir(sdk.models))';
  expect(await runPython(project, code, { PYTHONPATH: "out/src" })).toBe("False ['Any2', 'Cat', 'None2']\n");
});
