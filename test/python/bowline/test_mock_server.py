"""The generated SDK against an in-memory server that signs what a real one would not. Nothing reaches the network."""

import base64
import hashlib
import json
import time
import unittest
from datetime import date, datetime, timezone
from pathlib import Path
from unittest import mock

import billing
import httpx
from billing._client import _PINS
from billing._runtime.bowline.canonical import to_canonical_json
from billing._runtime.values import parse_json
from joserfc import jws
from joserfc.jwk import OKPKey

ORIGIN = "https://billing.example.com"
BASE = f"{ORIGIN}/bowline/v1"
PUBLISHER = "did:web:billing.example.com"
KEYS = {f"{PUBLISHER}#{name}": OKPKey.generate_key("Ed25519") for name in ("first", "second")}
FIRST_KID, SECOND_KID = KEYS
PROOF_KEY = billing.SigningKey.generate()
AGING = {"current": "0", "upTo30Days": "0", "over30Days": "0", "currency": "EUR"}


def serialize(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


def compute_digest(value):
    return f"sha256-{hashlib.sha256(serialize(value)).hexdigest()}"


def sign(value, key_id, **header):
    return jws.serialize_compact({"alg": "Ed25519", **header}, serialize(value), KEYS[key_id], algorithms=["Ed25519"])


def create_problem(code, status):
    return httpx.Response(status, json={"type": f"https://bowline.dev/problems/{code}", "bowline": {}})


class MockServerTest(unittest.TestCase):
    def setUp(self):
        self.requests = []
        self.token_requests = []
        self.kid = FIRST_KID
        self.manifest = {
            "bowline": "0.1",
            "server": {"publisher": PUBLISHER, "base": BASE},
            "auth": {"issuer": "https://auth.example.com"},
            "groups": [
                {"name": name, "descriptors": f"{BASE}/d/{name}@{pin['digest']}"}
                for name, pin in _PINS["groups"].items()
            ],
            "negotiation": {"versions": ["0.1"], "features": []},
        }
        methods = [{"id": kid, "publicKeyJwk": key.as_dict(private=False)} for kid, key in KEYS.items()]
        self.did = {"id": PUBLISHER, "verificationMethod": methods}
        self.routes = {
            "/.well-known/bowline": self.serve_manifest,
            "/.well-known/did.json": lambda: httpx.Response(200, json=self.did),
            "/bowline/v1/call/extras.touch": self.serve_touch,
        }

    def serve_manifest(self):
        # The header has only `alg`, as in the protocol draft.
        signature = {"kid": self.kid, "value": jws.detach_content(sign(self.manifest, self.kid))}
        return httpx.Response(200, json={**self.manifest, "signature": signature})

    def serve_touch(self):
        claims = {"iss": PUBLISHER, "capability": "extras.touch", "iat": int(time.time())}
        claims.update(req=compute_digest({}), res=compute_digest(None))
        receipt = sign(claims, FIRST_KID, typ="bowline-receipt+jwt", kid=FIRST_KID)
        return httpx.Response(200, json={"result": None, "receipt": receipt})

    def connect(self, **options):
        def handle(request):
            self.requests.append(request)
            return self.routes.get(request.url.path, lambda: create_problem("not-found", 404))()

        def get_token(requirements):
            self.token_requests.append(requirements)
            return billing.BoundToken("second" if requirements.rejected_token else "first", PROOF_KEY)

        http_client = httpx.Client(transport=httpx.MockTransport(handle), headers={"x-secret": "s"})
        return billing.Client(credentials=get_token, http_client=http_client, **options)

    def assert_rejected(self, error_class, message, **options):
        """Asserts that a call fails before it asks for a token."""
        self.token_requests.clear()
        with self.assertRaisesRegex(error_class, message):
            self.connect(**options).extras.touch()
        self.assertEqual(self.token_requests, [])

    def change_group(self, scope):
        document = {"capabilities": [{"id": "extras.touch", "effect": "write", "scopes": [scope]}]}
        path = f"/bowline/v1/d/extras@{compute_digest(document)}"
        self.manifest["groups"] = [{"name": "extras", "descriptors": path}]
        self.routes[path] = lambda: httpx.Response(200, content=serialize(document))
        return path

    def test_canonical_json_is_that_of_the_server(self):
        for value, expected in parse_json(Path("canonical.json").read_bytes()):
            self.assertEqual(to_canonical_json(value).decode(), expected)
        self.assertEqual(to_canonical_json({"\uffff": 1.0, "😀": True}).decode(), '{"😀":true,"\uffff":1}')
        for text in ("9007199254740993", "0.10000000000000001", "1e400", "1e-400", "1" * 400, '"\\ud800"'):
            with self.subTest(text), self.assertRaises(ValueError):
                to_canonical_json(parse_json(text))

    def test_only_the_base_gets_credentials(self):
        self.connect(headers={"x-tenant": "t"}).extras.touch()
        secret_names = {"authorization", "dpop", "x-secret", "x-tenant"}
        self.assertEqual([secret_names & set(r.headers) for r in self.requests], [set(), set(), secret_names])
        expected = billing.TokenRequirements("https://auth.example.com", BASE, ("extras:write",))
        self.assertEqual(self.token_requests, [expected])

    def test_a_signed_manifest_that_points_elsewhere(self):
        cases = [
            ("server", "base", "https://other.example.com/v1", billing.UntrustedServerError, "another origin"),
            ("server", "publisher", "did:web:other.example.com", billing.UntrustedServerError, "not this host"),
            ("server", "key", SECOND_KID, billing.UntrustedServerError, "is signed with"),
            ("auth", "issuer", "http://auth.example.com", billing.UntrustedServerError, "not HTTPS"),
            ("auth", "issuer", "http://localhost", billing.UntrustedServerError, "not HTTPS"),
            ("auth", "issuer", "https://other.example.com", billing.ConsentRequiredError, "issuer changed"),
            ("auth", "resource", "https://other.example.com", billing.ConsentRequiredError, "resource changed"),
            ("negotiation", "versions", ["9"], billing.UnsupportedError, "supports Bowline 9"),
        ]
        for section, name, value, error_class, message in cases:
            with self.subTest(value):
                self.setUp()
                self.manifest[section][name] = value
                self.assert_rejected(error_class, message)
        with self.assertRaisesRegex(ValueError, "not HTTPS"):
            self.connect(base_url="http://billing.example.com")

    def test_a_signature_over_an_attached_payload(self):
        signature = {"kid": FIRST_KID, "value": sign(self.manifest, FIRST_KID)}
        forged = {**self.manifest, "groups": [], "signature": signature}
        self.routes["/.well-known/bowline"] = lambda: httpx.Response(200, json=forged)
        self.assert_rejected(billing.UntrustedServerError, "not a detached JWS")

    def test_the_manifest_of_a_base(self):
        self.routes["/.well-known/bowline/bowline/v1"] = self.routes.pop("/.well-known/bowline")
        self.connect().extras.touch()

    def test_retired_and_revoked_keys(self):
        self.did["retiredKeys"] = [{"id": "#first", "retiredAt": datetime.now(timezone.utc).isoformat()}]
        self.assert_rejected(billing.UntrustedServerError, "retired")
        self.kid = SECOND_KID
        self.connect().extras.touch()
        for change in (
            {"retiredKeys": [{"id": FIRST_KID, "retiredAt": "2020-01-01T00:00:00Z"}]},
            {"retiredKeys": [], "revokedKeys": [{"id": FIRST_KID}]},
        ):
            self.did.update(change)
            with self.assertRaisesRegex(billing.InvalidReceiptError, "retired or revoked"):
                self.connect().extras.touch()

    def test_an_unavailable_receipt_key_is_a_retryable_error(self):
        self.kid = SECOND_KID
        del self.did["verificationMethod"][0]
        self.routes["/.well-known/did.json"] = iter([httpx.Response(200, json=self.did), httpx.Response(503)]).__next__
        with self.assertRaises(billing.ServerError) as caught:
            self.connect(retries=0).extras.touch(request_options={"idempotency_key": "k"})
        self.assertEqual((caught.exception.retryable, caught.exception.idempotency_key), (True, "k"))

    def test_a_stored_pin(self):
        storage = {}
        self.connect(storage=storage).extras.touch()
        self.kid = SECOND_KID
        self.assert_rejected(billing.ConsentRequiredError, "key changed", storage=storage)
        self.assert_rejected(billing.ConsentRequiredError, "key changed", storage=storage, consent=lambda _: "no")
        self.connect(storage=storage, consent=lambda _: True).extras.touch()
        self.connect(storage=storage).extras.touch()
        self.assert_rejected(billing.UntrustedServerError, "damaged", storage=dict.fromkeys(storage, "{}"))

    def test_changed_descriptors(self):
        storage = {}
        path = self.change_group("extras:new")
        with self.assertRaises(billing.ConsentRequiredError) as caught:
            self.connect().extras.touch()
        self.assertEqual(caught.exception.data.document["capabilities"][0]["scopes"], ["extras:new"])
        differences = caught.exception.data.differences
        self.assertIn('extras.touch: scopes changed from ["extras:write"] to ["extras:new"]', differences)
        self.assertIn("extras.echo: removed", differences)
        self.assertEqual([request for request in self.requests if request.method == "POST"], [])
        self.connect(storage=storage, consent=lambda _: True).extras.touch()
        self.connect(storage=storage).extras.touch()
        self.assertTrue(path.endswith(self.requests[-1].headers["bowline-descriptor"]))
        self.assertEqual(self.token_requests[-1].scopes, ("extras:new",))
        self.routes[path] = lambda: httpx.Response(200, json={"capabilities": []})
        with self.assertRaisesRegex(billing.UntrustedServerError, "does not have that digest"):
            self.connect(storage=storage).extras.touch()

    def test_a_rolling_deploy_keeps_the_generated_digest(self):
        old_digest = self.change_group("extras:old").rpartition("@")[2]
        self.change_group("extras:new")
        with mock.patch.dict(_PINS["groups"]["extras"], digest=old_digest):
            self.connect().extras.touch()
        self.assertEqual(self.requests[-1].headers["bowline-descriptor"], old_digest)

    def test_an_outdated_descriptor_is_retried_with_the_same_key(self):
        def serve_once():
            self.change_group("extras:write")
            self.routes["/bowline/v1/call/extras.touch"] = self.serve_touch
            return create_problem("descriptor-outdated", 409)

        self.routes["/bowline/v1/call/extras.touch"] = serve_once
        self.connect(consent=lambda _: True).extras.touch()
        first, second = [request.headers for request in self.requests if request.method == "POST"]
        self.assertEqual(first["idempotency-key"], second["idempotency-key"])
        self.assertNotEqual(first["bowline-descriptor"], second["bowline-descriptor"])

    def test_a_rejected_token_is_replaced(self):
        responses = iter([create_problem("unauthenticated", 401), self.serve_touch()])
        self.routes["/bowline/v1/call/extras.touch"] = responses.__next__
        self.connect().extras.touch()
        self.assertEqual(self.requests[-1].headers["authorization"], "DPoP second")

    def test_links_that_leave_the_base(self):
        links = ["https://other.example.com/bowline/v1/tasks/a", f"{BASE}/tasks/../../a", f"{BASE}/tasks/%2E%2e/a"]
        links += [f"{BASE}/tasks/..;/a", f"{BASE}/tasks/..%2Fa"]
        for link in links:
            for status, error_class in ((202, billing.InvalidOutputError), (307, billing.RedirectError)):
                response = httpx.Response(status, headers={"location": link}, json={"state": "running"})
                self.routes["/bowline/v1/call/extras.touch"] = iter([response]).__next__
                with self.subTest(link), self.assertRaises(error_class):
                    self.connect().extras.touch()
                self.assertEqual(self.requests[-1].method, "POST")
            with self.assertRaises(billing.InvalidInputError):
                self.connect().reports.aging_resume(link)

    def test_a_dry_run_is_not_sent_to_a_server_without_the_feature(self):
        with self.assertRaises(billing.UnsupportedError):
            self.connect().invoices.send_dry_run(invoice_id="a")
        self.assertEqual(self.token_requests, [])

    def test_a_server_that_follows_only_the_draft(self):
        del self.manifest["negotiation"]
        receipt = sign({"anything": 1}, FIRST_KID)
        bodies = [{}, {"receipt": receipt}, {"receipt": receipt[:-86] + base64.b64encode(bytes(64)).decode()[:86]}]
        responses = (httpx.Response(200, json={"result": None, **body}) for body in bodies)
        self.routes["/bowline/v1/call/extras.touch"] = responses.__next__
        client = self.connect(retries=0)
        client.extras.touch()
        client.extras.touch()
        with self.assertRaises(billing.InvalidReceiptError):
            client.extras.touch()

        # The stream is missing, and the first poll fails.
        task = {"task": f"{BASE}/tasks/a", "stream": f"{BASE}/tasks/a/events", "state": "running"}
        polls = iter([httpx.Response(502), httpx.Response(200, json={"state": "succeeded", "result": AGING})])
        self.routes["/bowline/v1/call/reports.aging"] = lambda: httpx.Response(
            202, json=task, headers={"retry-after": "0"}
        )
        self.routes["/bowline/v1/tasks/a"] = polls.__next__
        self.assertEqual(client.reports.aging(on=date(2026, 1, 1)).currency, "EUR")
