"""Simulates a user and their browser, at the development issuer and on the approval page."""

import re
import ssl

import httpx


def _create_browser():
    # Loading the certificate authorities would take longer than the requests.
    return httpx.Client(verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), follow_redirects=True)


def _submit(browser, url, form, **options):
    return browser.post(url, data=form, headers={"origin": f"http://{url.netloc.decode()}"}, **options)


def sign_in(url, decision="allow"):
    """Signs in as ada, and follows the redirect to the callback."""
    with _create_browser() as browser:
        _submit(browser, browser.get(url).url, {"user": "ada", "answer": decision})


def decide_approval(url, decision="approve"):
    with _create_browser() as browser:
        page = _submit(browser, browser.get(url).url, {"user": "ada", "answer": "allow"})
        fields = dict(re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', page.text))
        _submit(browser, httpx.URL(url), {**fields, "answer": decision}).raise_for_status()
