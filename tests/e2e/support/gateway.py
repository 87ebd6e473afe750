"""nginx in front of a real server, and the certificates that it shows."""

import os
import shutil
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .opensearch import Unavailable, free_port
from .wait import wait_until

CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_max_body_size 100m;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
    uwsgi_temp_path temp; scgi_temp_path temp;
    {servers}
}}
"""


class Authority:
    """A private certificate authority. Each certificate `NAME.pem` has its key in `NAME.key`."""

    def __init__(self, folder: Path, name: str) -> None:
        self.folder = folder
        self.certificate = folder / f"{name}.pem"
        self.openssl("req", "-x509", *self.new_key(name), "-days", "2", "-out", self.certificate)

    def openssl(self, *arguments: str | Path) -> None:
        subprocess.run(["openssl", *arguments], cwd=self.folder, check=True, capture_output=True)

    def new_key(self, name: str, password: str | None = None) -> list[str]:
        protection = ["-passout", f"pass:{password}"] if password else ["-nodes"]
        curve = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
        return [*curve, *protection, "-keyout", f"{name}.key", "-subj", f"/CN={name}"]

    def issue(
        self, name: str, host: str = "IP:127.0.0.1", days: int = 2, password: str | None = None
    ) -> Path:
        request, certificate = f"{name}.csr", self.folder / f"{name}.pem"
        self.openssl(
            "req", *self.new_key(name, password), "-addext", f"subjectAltName={host}", "-out", request
        )
        signer = ("-CA", self.certificate, "-CAkey", self.certificate.with_suffix(".key"))
        validity = ("-days", str(days), "-copy_extensions", "copy")
        self.openssl("x509", "-req", "-in", request, *signer, *validity, "-out", certificate)
        return certificate


def tls(certificate: Path) -> str:
    return f"ssl_certificate {certificate}; ssl_certificate_key {certificate.with_suffix('.key')};"


def accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running_nginx(folder: Path, servers: dict[str, str]) -> Iterator[dict[str, str]]:
    """Takes the directives of each server by name, and gives its URL."""
    program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program:
        raise Unavailable("nginx is not installed: apt-get install nginx-light")
    ports = {name: free_port() for name in servers}
    secure = {name for name in servers if "ssl_certificate" in servers[name]}
    blocks = [
        f"server {{ listen 127.0.0.1:{ports[name]} {'ssl' if name in secure else ''}; {directives} }}"
        for name, directives in servers.items()
    ]
    (folder / "nginx.conf").write_text(CONFIGURATION.format(servers="\n".join(blocks)))
    process = subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "error.log"])
    try:
        wait_until(lambda: process.poll() is not None or all(map(accepts, ports.values())), "nginx")
        assert process.poll() is None, (folder / "error.log").read_text()
        yield {name: f"http{'s' * (name in secure)}://127.0.0.1:{port}" for name, port in ports.items()}
    finally:
        process.terminate()
        process.wait()
