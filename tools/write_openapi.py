"""Write the service's OpenAPI document, from which the page's types are generated.

    python tools/write_openapi.py build/openapi.json

No route describes a job's result or a WebSocket's message, so their schemas are added to it.
"""

import json
import sys
from pathlib import Path
from unittest.mock import Mock

from pydantic import TypeAdapter

from stentor.diarization.scan import Scan
from stentor.forensics.statement import Statement
from stentor.server.access import Access
from stentor.server.app import create_app
from stentor.server.routes.live import Board


def document() -> dict:
    described = create_app(Mock(), Access("")).openapi()  # no store or model is opened
    unrouted = TypeAdapter(Board | Scan | Statement).json_schema(
        mode="serialization", ref_template="#/components/schemas/{model}"
    )
    components = described["components"]
    components["schemas"] = unrouted["$defs"] | components["schemas"]
    return described


if __name__ == "__main__":
    output = Path(sys.argv[1])
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text(json.dumps(document()), encoding="utf-8")
