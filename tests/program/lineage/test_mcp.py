"""The official MCP client SDK as an agent, on both transports and both generations."""

import contextlib
import json
import subprocess
from pathlib import Path

import jsonschema
import pytest
import yaml
from harness import PROGRAM, REPOSITORY, python_env, shared
from serving import Server, make_token

from lineage import shop

TOOLS = [
    "get_status",
    "list_findings",
    "get_incident",
    "get_impact",
    "get_samples",
    "contain",
    "draft_repair",
    "test_repair",
    "request_approval",
    "carry_out_release",
    "reconcile",
]
VERSIONS = {"legacy": "2025-11-25", "auto": "2026-07-28"}


class Agent:
    def __init__(self, process):
        self.process = process
        self.greeting = json.loads(process.stdout.readline())

    def attempt(self, tool, **arguments):
        print(json.dumps({"name": tool, "arguments": arguments}), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def call(self, tool, **arguments):
        reply = self.attempt(tool, **arguments)
        assert list(reply) == ["notice", "untrusted_data"], reply
        return reply["untrusted_data"]


@contextlib.contextmanager
def connected(weir, transport, mode, roles=("read", "operate", "approve")):
    with contextlib.ExitStack() as stack:
        target = [PROGRAM, "mcp", "-c", weir.folder / "weir.yaml"]
        if transport == "http":
            token = make_token(weir, "agent", *roles)
            target = [stack.enter_context(Server(weir)).url + "/mcp", token]
        command = [python_env("agents") / "python", Path(__file__).with_name("mcp_agent.py"), mode, *target]
        yield Agent(
            stack.enter_context(
                subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            )
        )


@pytest.mark.parametrize("mode", VERSIONS)
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_an_agent_gets_up_to_approval_and_finishes_only_after_a_person_approved(weir, transport, mode):
    shop.configure(weir)
    shop.break_feed(weir)
    with connected(weir, transport, mode) as agent:
        assert agent.greeting == {"version": VERSIONS[mode], "tools": TOOLS}
        incident = agent.call("get_status")["incidents"][0]["id"]
        field = agent.call("get_incident", id=incident)["findings"][0]["field"]
        assert agent.call("get_impact", feed="orders", field=field)["products"][0]["verdict"] == "affected"
        assert '"category": {"code"' in json.dumps(agent.call("get_samples", id=incident))
        assert "nothing to approve" in agent.attempt("request_approval", id=incident)["error"]
        proof = agent.call("test_repair", id=incident, text=agent.call("draft_repair", id=incident)["text"])
        assert agent.call("request_approval", id=incident, note="A rename.")["state"] == "awaiting_approval"

        release = {"id": incident, "sha256": proof["sha256"], "budget": proof["backlog"]}
        for tool in ("approve", "accept", "replay", "lineage.confirm"):
            assert "Unknown tool" in agent.attempt(tool, **release)["error"]
        assert "unknown argument" in agent.attempt("carry_out_release", **release)["error"]
        assert "nobody has approved" in agent.attempt("carry_out_release", id=incident)["error"]
        assert agent.call("reconcile")["held"] == ["category_sales"]
        assert len(weir.delivered("category_sales", "orders")) == 80

        weir.env["WEIR_USER"] = "ana"
        shop.approve(weir, incident, proof, "--no-replay")
        for _ in range(2):
            done = agent.call("carry_out_release", id=incident)
            assert (done["state"], done["replayed"]) == ("resolved", 40)
        assert weir.delivered("category_sales", "orders")[80:] == shop.orders(3)
        actors = {event["type"]: event["by"] for event in weir.json("audit")["events"]}
        assert "agent" in actors["approval_requested"] and "agent" not in actors["approved"]


def test_an_agent_may_contain_but_not_supply_a_program(weir):
    shop.configure(weir)
    incident = shop.break_feed(weir)
    text = yaml.safe_dump({"steps": [{"program": {"file": "fix.sh", "sha256": "0" * 64}}]})
    with connected(weir, "stdio", "auto") as agent:
        assert "may not run a program" in agent.attempt("test_repair", id=incident, text=text)["error"]
        assert (
            "unknown argument" in agent.attempt("test_repair", id=incident, text=text, programs={})["error"]
        )
        agent.call("contain", feed="orders", field="sku", reason="The codes look made up.")
    assert weir.held() == ["category_sales", "stock"]


def test_a_token_that_only_reads_cannot_use_the_other_tools(weir):
    shop.configure(weir)
    with connected(weir, "http", "auto", ["read"]) as agent:
        assert len(agent.call("get_status")["products"]) == 3
        assert "operate" in agent.attempt("contain", feed="orders", reason="why not")["error"]
    assert weir.held() == []


@pytest.mark.parametrize("version", ["2025-06-18", "2025-11-25", "2026-07-28"])
def test_results_match_the_published_schema(weir, version):
    schema = json.loads(shared(f"specs/mcp/{version}/schema.json").read_text())
    meta = {
        "io.modelcontextprotocol/protocolVersion": version,
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    modern = version.startswith("2026")
    calls = [
        ("DiscoverResult", "server/discover", {})
        if modern
        else ("InitializeResult", "initialize", {"protocolVersion": version}),
        ("ListToolsResult", "tools/list", {}),
        ("CallToolResult", "tools/call", {"name": "get_status"}),
        ("CallToolResult", "tools/call", {"name": "get_incident", "arguments": {"id": "7"}}),
    ]
    requests = [
        json.dumps(
            {
                "jsonrpc": "2.0",
                "id": n,
                "method": method,
                "params": params | ({"_meta": meta} if modern else {}),
            }
        )
        for n, (_, method, params) in enumerate(calls)
    ]
    shop.configure(weir)
    replies = weir.run("mcp", stdin="\n".join(requests)).stdout.splitlines()
    for (kind, *_), reply in zip(calls, replies, strict=True):
        section = "$defs" if "$defs" in schema else "definitions"
        validator = jsonschema.validators.validator_for(schema)(schema | {"$ref": f"#/{section}/{kind}"})
        validator.validate(json.loads(reply)["result"])


def test_the_skill_is_well_formed_and_covers_the_workflow():
    path = REPOSITORY / "skills/weir-incident/SKILL.md"
    _, front, body = path.read_text().split("---\n", 2)
    about = yaml.safe_load(front)
    assert about["name"] == path.parent.name and len(about["description"]) <= 1024
    assert [tool for tool in TOOLS if f"`{tool}`" not in body] == []
