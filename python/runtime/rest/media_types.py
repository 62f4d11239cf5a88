"""Classifies media types."""

from __future__ import annotations

import re

JSON = re.compile(r"^[^;]*[/+]json\s*(;|$)", re.IGNORECASE)
TEXT = re.compile(r"^text/|[/+-](xml|yaml|ndjson|jsonl|jwt|javascript|graphql|urlencoded)\s*(;|$)", re.IGNORECASE)
EVENT_STREAM = re.compile(r"^text/event-stream\s*(;|$)", re.IGNORECASE)
JSON_SEQUENCE = re.compile(r"^[^;]*[/+]json-seq\s*(;|$)", re.IGNORECASE)
JSON_ITEMS = re.compile(
    r"^[^;]*[/+](x-)?([nl]djson|jsonl|json-?lines|json-stream|stream\+json|json-seq)\s*(;|$)"
    r"|^application/json;\s*stream=",
    re.IGNORECASE,
)
"""JSON lines, or a JSON text sequence."""
RECORD_SEPARATOR = "\x1e"
