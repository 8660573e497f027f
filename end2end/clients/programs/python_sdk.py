"""Connects with the Python SDK, and answers each line of input with the tools, `whoami` and the revision in use."""

import asyncio
import json
import os
import sys

import httpx2
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client


def http_client() -> httpx2.AsyncClient:
    if token := os.environ.get("MCP_TOKEN"):
        return httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"})
    return httpx2.AsyncClient(auth=BrowserAuth("Python SDK"))


async def main() -> None:
    async with http_client() as http, Client(streamable_http_client(os.environ["MCP_URL"], http_client=http)) as client:
        while await asyncio.to_thread(sys.stdin.readline):
            answer = {
                "tools": (await client.list_tools()).model_dump(mode="json"),
                "identity": (await client.call_tool("whoami", {})).model_dump(mode="json"),
                "revision": client.protocol_version,
            }
            print(json.dumps(answer), flush=True)


asyncio.run(main())
