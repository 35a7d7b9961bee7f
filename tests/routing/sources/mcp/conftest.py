import json
from pathlib import Path

import pytest

from tests.fakes import mcp_sdk

PLAIN = Path(mcp_sdk.__file__).with_name("mcp_plain.py")


@pytest.fixture
def offer(bench):
    """Set the tools that the plain server has from its next start: each name's properties."""

    def offer(required=(), **tools):
        listed = [
            {
                "name": name,
                "description": "Do it.",
                "inputSchema": {
                    "type": "object",
                    "properties": properties,
                    "required": [key for key in required if key in properties],
                    "$defs": {"loop": {"$ref": "#/$defs/loop"}, "size": {"enum": ["s", "m"]}},
                },
            }
            for name, properties in tools.items()
        ]
        (bench.folder / "tools.json").write_text(json.dumps(listed))
        return f'[mcp.plain]\ncommand = ["PYTHON", "-S", "{PLAIN}"]\n'

    return offer
