import base64
import collections
import re
import socket
import ssl
import subprocess
from urllib.parse import urlsplit

import pytest
import served_shop as shop
from peers import Receiver, eventually
from serving import Server, make_token

MAY = {
    "ingest": {"ingest"},
    "read": {"read"},
    "operate": {"read", "operate"},
    "approve": {"read", "operate", "approve"},
}
APPROVAL = {"sha256": shop.REPAIR_SHA256, "budget": 9}


def endpoints(server):
    for path, methods in server.call("GET", "/openapi.json")["paths"].items():
        for method, described in methods.items():
            yield method.upper(), re.sub(r"{\w+}", "nothing", path), described["x-weir-role"]


def test_each_role_is_refused_all_that_it_may_not_do(weir):
    shop.configure(weir)
    tokens = {role: make_token(weir, role, role) for role in MAY}
    with Server(weir) as server:
        for method, path, needed in endpoints(server):
            for token in (None, "weir_wrong"):
                status = server.request(method, path, token=token).status
                assert status == {"anyone": 200, "local": 403}.get(needed, 401), path
            for role, token in tokens.items():
                status = server.request(method, path, token=token).status
                assert (status in (401, 403)) == (needed not in MAY[role] | {"anyone"}), (role, path, status)


def test_only_approvers_can_release_or_erase(weir):
    shop.configure(weir)
    with Server(weir) as server:
        needs = {path.rsplit("/", 1)[1]: role for _, path, role in endpoints(server)}
    assert {needs[name] for name in ("approve", "accept", "retire", "rollback", "replay", "erase")} == {
        "approve"
    }
    assert {needs[name] for name in ("learn", "tokens", "revoke")} == {"local"}


def test_without_tokens_loopback_may_ingest_and_read_but_approval_needs_a_named_token(weir):
    shop.configure(weir)
    shop.learn(weir)
    with Server(weir) as server:
        shop.ingest_change(weir, "--server", server.url)
        for method, path, needed in endpoints(server):
            refused = server.request(method, path).status in (401, 403)
            assert refused == (needed not in ("anyone", "ingest", "read")), path
        weir.write("fix.yaml", shop.REPAIR)
        weir.run("repair", "test", "1", "fix.yaml")
        claims = {"Weir-User": "ana"}
        assert server.request("POST", "/v1/incidents/1/approve", APPROVAL, headers=claims).status == 401
        assert weir.held() == shop.HELD

        weir.env["WEIR_TOKEN"] = make_token(weir, "bo", "approve")
        approve = ["approve", "1", "--sha256", shop.REPAIR_SHA256, "--server", server.url, "--budget"]
        weir.run(*approve, 8, status=1)
        assert weir.json(*approve, 9)["state"] == "resolved"
        assert weir.json("incident", "show", "1")["approval"]["by"] == "bo"


def test_revoking_works_at_once_and_the_last_token_leaves_the_server_closed(weir):
    shop.configure(weir)
    with Server(weir) as server:
        token = make_token(weir, "ana", "read", "ingest")
        assert server.call("GET", "/v1/whoami", token=token) == {"name": "ana", "may": ["ingest", "read"]}
        assert "already" in weir.run("token", "create", "ana", "--role", "read", status=2).stderr
        assert "no role 'local'" in weir.run("token", "create", "x", "--role", "local", status=2).stderr
        weir.run("token", "revoke", "ana")
        assert [server.request("GET", "/v1/status", token=sent).status for sent in (token, None)] == [
            401,
            401,
        ]
        assert weir.json("token", "list")["tokens"][0]["revoked_at"]


def test_an_agent_over_mcp_has_its_tokens_role(weir):
    shop.configure(weir)
    shop.learn(weir)
    shop.ingest_change(weir)
    tokens = {role: make_token(weir, role, role) for role in ("ingest", "read", "operate")}
    with Server(weir) as server:

        def shadow(role):
            call = {"name": "test_repair", "arguments": {"id": "1", "text": shop.REPAIR}}
            message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
            return server.request("POST", "/mcp", message, tokens.get(role))

        assert (shadow(None).status, shadow("ingest").status) == (401, 403)
        assert "role operate" in shadow("read").json["result"]["content"][0]["text"]
        assert shadow("operate").json["result"]["structuredContent"]["untrusted_data"]["passed"]


def test_no_other_address_without_tokens(weir):
    shop.configure(weir)
    assert "weir token create" in weir.run("serve", "--listen", "0.0.0.0:0", status=2).stderr


def test_a_page_on_another_origin_can_do_nothing(weir):
    shop.configure(weir, "server: {hosts: [weir.test]}")
    with Server(weir) as server:
        for headers in (
            {"Origin": "http://other.test"},
            {"Origin": "null"},
            {"Sec-Fetch-Site": "cross-site"},
            {"Host": "other.test", "Origin": "http://other.test", "Sec-Fetch-Site": "same-origin"},
        ):
            for method, path in [
                ("OPTIONS", "/v1/status"),
                ("POST", "/mcp"),
                *(e[:2] for e in endpoints(server)),
            ]:
                reply = server.request(method, path, headers=headers)
                assert reply.status == 403, (headers, path)
                assert not [name for name in reply.headers if name.lower().startswith("access-control")]
        own = {"Host": "weir.test", "Origin": "https://weir.test"}
        server.call("GET", "/v1/status", headers=own, token=make_token(weir, "ana", "read"))


def test_a_proxy_on_this_machine_is_not_loopback(weir):
    shop.configure(weir, "server: {hosts: [weir.test]}")
    with Server(weir) as server:
        assert server.request("GET", "/v1/status").status == 200
        for name in ("Forwarded", "Via", "X-Real-IP", "X-Forwarded-For", "X-Forwarded-Proto", "Host"):
            reply = server.request("GET", "/v1/status", headers={name: "weir.test"})
            assert reply.status == 401 and "through a proxy" in reply.message, name
        address = urlsplit(server.url)
        with socket.create_connection((address.hostname, address.port)) as as_nginx_does:
            as_nginx_does.sendall(f"GET /v1/status HTTP/1.0\r\nHost: {address.netloc}\r\n\r\n".encode())
            assert b" 401 " in as_nginx_does.makefile("rb").readline()
        assert server.request("GET", "/healthz", headers={"Via": "balancer"}).status == 200


def test_a_program_step_is_refused_over_the_api_unless_allowed(weir):
    shop.configure(weir)
    shop.learn(weir)
    shop.ingest_change(weir)
    ran = weir.folder / "ran"
    program = f"import sys\nopen({str(ran)!r}, 'w').close()\nsys.stdout.write(sys.stdin.read())\n"
    body = {
        "text": shop.program_repair(weir, program),
        "programs": {"fix.py": base64.b64encode(program.encode()).decode()},
    }
    token = make_token(weir, "ana", "approve")
    with Server(weir) as server:
        reply = server.request("POST", "/v1/incidents/1/shadow", body, token)
        assert (reply.status, "program step" in reply.message, ran.exists()) == (409, True, False)
        shop.configure(weir, "server: {allow_programs: true}")
        weir.run("reload")
        server.call("POST", "/v1/incidents/1/shadow", body, token=token)
        assert ran.exists()


def test_no_secret_reaches_the_log_a_reply_or_the_state_folder(weir):
    with Receiver() as receiver:
        receiver.answer = lambda _: 500
        weir.env["HOOK"] = f"{receiver.url}/hunter2?key=hunter2"
        sink = "  hooked: {inputs: {orders: [id]}, sink: {webhook: '${HOOK}'}}\n"
        shop.configure(weir, sink + "alerts: [{webhook: '${HOOK}'}]")
        shop.learn(weir)
        token = make_token(weir, "ana", "approve", "ingest")
        with Server(weir) as server:
            shop.ingest_change(weir)
            eventually(lambda: weir.products()["hooked"]["sink_error"])
            seen = [server.request("GET", f"/v1/status?access_token={token}", token=token + "x").body]
            for path, methods in server.call("GET", "/openapi.json")["paths"].items():
                path = path.format_map(collections.defaultdict(lambda: "1", feed="orders", product="hooked"))
                seen += [server.request(method.upper(), path, token=token).body for method in methods]
        seen += [server.log_path.read_bytes(), weir.run("token", "list").stdout.encode()]
        seen += [request.body for request in receiver.requests]
        seen += [path.read_bytes() for path in (weir.folder / ".weir").rglob("*") if path.is_file()]
        assert not [text for text in seen if b"hunter2" in text or token.encode() in text]


def make_certificate(weir):
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem"
    )
    names = ["-subj", "/CN=weir", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*command.split(), *names], cwd=weir.folder, check=True, capture_output=True)
    return ssl.create_default_context(cafile=weir.folder / "cert.pem")


def test_tls_serves_clients_that_trust_it_and_a_reload_renews_the_certificate(weir):
    shop.configure(weir, "server: {tls: {certificate: cert.pem, key: key.pem}}")
    assert "cert.pem" in weir.run("serve", "--listen", "127.0.0.1:0", status=2).stderr
    with Server(weir, tls=make_certificate(weir)) as server:
        server.push("orders", [shop.order(n) for n in range(5000)])
        weir.run("status", "--server", server.url, status=2)
        weir.env["WEIR_CA_FILE"] = "cert.pem"
        weir.run("status", "--server", server.url)

        renewed = make_certificate(weir)
        weir.run("reload")
        with pytest.raises(ssl.SSLCertVerificationError):
            server.call("GET", "/healthz")
        server.tls = renewed
        server.call("GET", "/healthz")
