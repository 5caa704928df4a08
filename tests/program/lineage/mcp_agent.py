"""Relays JSON lines to a Weir server through the official MCP client SDK.

usage: mcp_agent.py MODE URL TOKEN, or mcp_agent.py MODE PROGRAM ARGUMENT...
A line {"name", "arguments"} calls a tool. The first line printed lists the tools.
"""

import asyncio
import json
import sys

import httpx2
from mcp.client.streamable_http import streamable_http_client

from mcp import Client, MCPError, StdioServerParameters


async def relay(mode, target, *rest):
    if target.startswith("http"):
        http = httpx2.AsyncClient(
            headers={"Authorization": f"Bearer {rest[0]}"}, timeout=120, trust_env=False
        )
        server = streamable_http_client(target, http_client=http)
    else:
        server = StdioServerParameters(command=target, args=list(rest))
    async with Client(server, mode=mode) as client:
        tools = [tool.name for tool in (await client.list_tools()).tools]
        print(json.dumps({"version": client.protocol_version, "tools": tools}), flush=True)
        while line := await asyncio.to_thread(sys.stdin.readline):
            try:
                result = await client.call_tool(**json.loads(line))
                reply = {"error": result.content[0].text} if result.is_error else result.structured_content
            except MCPError as error:
                reply = {"error": str(error)}
            print(json.dumps(reply), flush=True)


asyncio.run(relay(*sys.argv[1:]))
