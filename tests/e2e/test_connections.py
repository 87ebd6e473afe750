"""TLS, credentials, proxies and path prefixes, with nginx in front of a real server."""

import base64
import hashlib
import hmac
import json
import socket
from dataclasses import replace
from types import SimpleNamespace
from urllib.parse import quote

import pytest
from conftest import serve
from support.documents import write_hits
from support.fault_proxy import FaultProxy, is_any, is_bulk
from support.gateway import Authority, running_nginx, tls
from support.loopback import Reply
from support.programs import Result

SECRET = "s3cr3t/+:@value"
BASIC = "Basic " + base64.b64encode(f"user:{SECRET}".encode()).decode()
DOCUMENTS = {str(n): {"n": n} for n in range(10)}


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    ours, other = Authority(folder, "ours"), Authority(folder, "other")
    return SimpleNamespace(
        ca=str(ours.certificate),
        good=ours.issue("good"),
        expired=ours.issue("expired", days=-1),
        mismatched=ours.issue("mismatched", host="DNS:elsewhere.invalid"),
        foreign=other.issue("foreign"),
        client=ours.issue("client", password=SECRET),
    )


@pytest.fixture(scope="module")
def nginx(tmp_path_factory, keys, os3_url):
    through = f"location / {{ proxy_pass {os3_url}; }}"
    servers = {
        name: tls(getattr(keys, name)) + through for name in ("good", "expired", "mismatched", "foreign")
    }
    servers |= {
        "mutual": f"{servers['good']} ssl_client_certificate {keys.ca}; ssl_verify_client on;",
        "basic": f'{servers["good"]} if ($http_authorization != "{BASIC}") {{ return 401; }}',
        "prefix": f"location ~ ^/a/b/ {{ if ($request_uri ~ ^/a/b(/.*)) {{ proxy_pass {os3_url}$1; }} }}"
        "location / { return 418; }",
        "small": f"client_max_body_size 1m; {through}",
        "moved": f"return 307 {os3_url}$request_uri;",
    }
    yield from serve(running_nginx(tmp_path_factory.mktemp("nginx"), servers))


@pytest.fixture
def copy(programs, os3):
    """Copies within the cluster as configured, and checks that no secret got out."""
    source = os3.create("source", DOCUMENTS)

    def run(url, env=None, **cluster):
        job = {"source": {"index": source}, "dest": {"index": os3.name("dest")}, "verify": "full"}
        config = {"clusters": {"default": {"url": url} | cluster}}
        result = programs.run(job | {"retry": {"max": 2, "initial": "5ms"}}, config=config, env=env)
        assert_no_secret(result)
        if result.code == 0:
            assert os3.sources(os3.name("dest")) == DOCUMENTS
        else:
            assert os3.indices() == [source]
        return result

    return run


def assert_no_secret(result):
    files = [path for path in result.state.rglob("*") if path.is_file()]
    # A job that failed keeps its inline password for a resume, in a file that only its owner can read.
    kept = [path for path in files if path.name == "job.private" and result.report["state"] == "failed"]
    assert all(path.stat().st_mode & 0o077 == 0 for path in kept)
    written = [path.read_bytes() for path in files if path not in kept]
    for text in [result.output.encode(), *written]:
        assert b"s3cr3t" not in text and BASIC[6:].encode() not in text


def test_a_private_authority_is_trusted_once_named(copy, nginx, keys):
    assert "ca_file" in copy(nginx["good"]).expect(1).output
    copy(nginx["good"], ca_file=keys.ca).ok()


@pytest.mark.parametrize(
    "server, words", [("foreign", "issuer"), ("expired", "expired"), ("mismatched", "host name")]
)
def test_a_bad_certificate_is_refused_without_retrying(copy, nginx, keys, server, words):
    report = copy(nginx[server], ca_file=keys.ca).expect(1).report
    assert words in report["error"]
    assert report["retries"] == {"bulk": 0, "search": 0}
    copy(nginx[server], accept_invalid_cert=True).ok()


def test_a_client_certificate(copy, nginx, keys):
    client = {
        "ca_file": keys.ca,
        "cert_file": str(keys.client),
        "key_file": str(keys.client.with_suffix(".key")),
    }
    copy(nginx["mutual"], ca_file=keys.ca).expect(1)
    assert "key_password" in copy(nginx["mutual"], **client, key_password=SECRET + "x").expect(1).output
    copy(nginx["mutual"], **client, key_password=SECRET).ok()


def test_the_wrong_scheme_is_named(copy, os3):
    assert "scheme" in copy(os3.url.replace("http:", "https:")).expect(1).output


def test_a_first_run_does_not_wait_for_a_closed_port(copy):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        report = copy("http://%s:%d" % closed.getsockname()).expect(1).report
    assert "could not reach" in report["error"]
    assert report["retries"] == {"bulk": 0, "search": 0}


def test_a_password(copy, nginx, keys):
    login = {"ca_file": keys.ca, "username": "user", "password": "${PASSWORD}"}
    assert "credentials" in copy(nginx["basic"], {"PASSWORD": SECRET + "x"}, **login).expect(1).output
    copy(nginx["basic"], {"PASSWORD": SECRET}, **login).ok()


@pytest.mark.parametrize(
    "settings, header, value",
    [
        ({"api_key": "s3cr3t=="}, "authorization", "ApiKey s3cr3t=="),
        ({"bearer_token": SECRET}, "authorization", f"Bearer {SECRET}"),
        ({"headers": {"X-Tenant": SECRET}}, "x-tenant", SECRET),
    ],
    ids=["api key", "bearer", "header"],
)
def test_credentials_go_with_every_request(copy, os3, settings, header, value):
    with FaultProxy(os3.url) as proxy:
        proxy.on(is_any, lambda request, _: Reply.error(401, "security_exception", f"bad {request.headers}"))
        copy(proxy.url, **settings).expect(1)
        copy(proxy.url, **settings).ok()
    assert {request.headers[header] for request in proxy.requests} == {value}


def expected_authorization(request):
    names = ["host", "x-amz-content-sha256", "x-amz-date", "x-amz-security-token"]
    query = "&".join(f"{quote(k, safe='')}={quote(v, safe='')}" for k, v in sorted(request.query.items()))
    headers = "".join(f"{name}:{request.headers[name]}\n" for name in names)
    body_hash = hashlib.sha256(request.body).hexdigest()
    canonical = "\n".join([request.method, quote(request.path), query, headers, ";".join(names), body_hash])
    date = request.headers["x-amz-date"]
    scope = [date[:8], "eu-west-1", "es", "aws4_request"]
    text = "\n".join(
        ["AWS4-HMAC-SHA256", date, "/".join(scope), hashlib.sha256(canonical.encode()).hexdigest()]
    )
    key = f"AWS4{SECRET}".encode()
    for step in [*scope, text]:
        key = hmac.digest(key, step.encode(), "sha256")
    signed = f"SignedHeaders={';'.join(names)}, Signature={key.hex()}"
    return f"AWS4-HMAC-SHA256 Credential=AKID/{'/'.join(scope)}, {signed}"


def test_every_request_is_signed(programs, os3):
    sigv4 = {
        "region": "eu-west-1",
        "access_key": "AKID",
        "secret_key": SECRET,
        "session_token": "s3cr3t-token",
    }
    os3.create("é;1", DOCUMENTS)
    with FaultProxy(os3.url) as proxy:
        job = {"source": {"index": os3.name("é*")}, "dest": {"index": os3.name("dest")}}
        assert_no_secret(
            programs.run(job, config={"clusters": {"default": {"url": proxy.url, "sigv4": sigv4}}}).ok()
        )
    assert proxy.seen(is_bulk)
    for request in proxy.requests:
        assert request.headers["authorization"] == expected_authorization(request), request.target


def test_every_request_keeps_the_path_prefix(copy, nginx):
    copy(nginx["prefix"]).expect(1)
    copy(nginx["prefix"] + "/a/b/").ok()


def test_a_redirect_is_not_followed(copy, nginx):
    assert "Redirects are not followed" in copy(nginx["moved"]).expect(1).output


def test_only_the_configured_proxy_is_used(copy, os3):
    with FaultProxy(os3.url) as proxy:
        proxy.on(
            is_any, lambda r, forward: forward(replace(r, target=r.target.removeprefix(os3.url))), times=None
        )
        copy(os3.url, {"http_proxy": proxy.url, "ALL_PROXY": proxy.url}).ok()
        assert proxy.requests == []
        copy(
            os3.url, {"no_proxy": "*"}, proxy=proxy.url.replace("//", f"//user:{quote(SECRET, safe='')}@")
        ).ok()
    assert proxy.seen(is_bulk)
    assert {request.headers["proxy-authorization"] for request in proxy.requests} == {BASIC}


def test_a_malformed_proxy_is_not_quoted(copy, os3):
    result = copy(os3.url, proxy="http://user:s3cr3t@127.0.0.1:port")
    assert result.code != 0 and "proxy" in result.output


def test_requests_shrink_to_a_gateways_limit(programs, os3, nginx):
    index = os3.create("dest", mappings={"dynamic": False})
    documents = [{"text": "x" * (2_000_000 if n == 20 else 100_000)} for n in range(51)]
    source = {"file": str(write_hits(programs.new_path("in", ".ndjson"), documents))}
    job = {"source": source, "dest": {"index": index}, "max_failures": 1}
    result = programs.run(job, url=nginx["small"]).expect(3)
    assert (result.report["created"], result.report["rejected"]) == (50, 1)
    assert "larger than the destination accepts" in json.dumps(result.report["failures"])
    assert os3.sources(index).keys() == {str(n) for n in range(51)} - {"20"}


@pytest.mark.parametrize(
    "limit", [{"read_only": True}, {"writable_indices": ["other-*"]}], ids=["all", "some"]
)
def test_a_protected_cluster_is_not_written(copy, os3, limit):
    result = copy(os3.url, **limit)
    assert result.code != 0 and next(iter(limit)) in result.output


def test_a_read_only_cluster_can_be_copied_from(programs, os2, os3):
    clusters = {"old": {"url": os2.url, "read_only": True}, "new": {"url": os3.url}}
    source = {"cluster": "old", "index": os2.create("source", DOCUMENTS)}
    job = {"source": source, "dest": {"cluster": "new", "index": os3.name("dest")}, "verify": "full"}
    programs.run(job, config={"clusters": clusters}).ok()
    assert os3.sources(os3.name("dest")) == DOCUMENTS


def test_the_daemon_reaches_only_allowed_remotes(start_daemon, os3, nginx, keys):
    source = os3.create("source", DOCUMENTS)
    clusters = {"gateway": {"url": nginx["basic"], "ca_file": keys.ca}}
    allowlist = [nginx["basic"].removeprefix("https://")]
    daemon = start_daemon({"remote_allowlist": allowlist, "clusters": clusters}, os3.url)

    def outcome(name, host):
        remote = {"host": host, "username": "user", "password": SECRET}
        daemon.drop(
            name, {"source": {"index": source, "remote": remote}, "dest": {"index": os3.name("dest")}}
        )
        result = Result(0, "", daemon.log, daemon.wait(name))
        assert_no_secret(result)
        return result.report

    with FaultProxy(os3.url) as unlisted:
        assert "remote_allowlist" in str(outcome("unlisted", unlisted.url))
    assert unlisted.requests == []
    assert outcome("listed", nginx["basic"])["created"] == 10
