"""A server on the official Python SDK. Usage: server.py handshake|stateless [PORT]"""

import sys
from pathlib import Path
from typing import Annotated, Any

import anyio
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.shared.exceptions import MCPError
from pydantic import Field

server = MCPServer("desk", log_level="WARNING")


@server.tool()
def successor(
    number: int,
    region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})],
    context: Context,
) -> dict[str, int | str]:
    """Adds one, and says in which revision it was asked."""
    revision = context.request_context.protocol_version
    return {"number": number + 1, "region": region, "revision": revision}


@server.tool()
def chart() -> list[str | Image]:
    """Draws a chart."""
    return ["Sales by month.", Image(data=b"pixels", format="png")]


@server.tool()
async def wait(note: str) -> None:
    """Waits until it is cancelled, and then makes the file that is named."""
    try:
        await anyio.sleep_forever()
    finally:
        Path(note).touch()


async def refuse_handshake(
    ctx: ServerRequestContext[Any, Any], call_next: CallNext
) -> HandlerResult:
    if ctx.method == "initialize":
        raise MCPError(-32022, "Only 2026-07-28 is served.")
    return await call_next(ctx)


if sys.argv[1] == "stateless":
    server.middleware.append(refuse_handshake)
if len(sys.argv) > 2:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[2]))
else:
    server.run("stdio")
