"""A kube-apiserver of the tests' own. It validates and stores, and runs no pod."""

import contextlib
import secrets

from servers import TOOLS, Server, attempt, free_port, run, until


@contextlib.contextmanager
def apiserver(folder):
    """Gives the start of a `kubectl` command that reaches it."""
    token, port = secrets.token_hex(16), free_port()
    clients, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    (folder / "tokens.csv").write_text(f"{token},admin,1,system:masters\n")
    (folder / "kubeconfig").touch()
    run("openssl", "genrsa", "-out", folder / "accounts.key", "2048")

    etcd = [
        TOOLS / "etcd",
        f"--listen-client-urls={clients}",
        f"--advertise-client-urls={clients}",
        f"--listen-peer-urls={peers}",
        f"--initial-advertise-peer-urls={peers}",
        f"--initial-cluster=default={peers}",
    ]
    api = [
        TOOLS / "kube-apiserver",
        f"--etcd-servers={clients}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        f"--secure-port={port}",
        "--endpoint-reconciler-type=none",
        "--cert-dir=certificates",
        "--token-auth-file=tokens.csv",
        "--authorization-mode=RBAC",
        "--service-account-key-file=accounts.key",
        "--service-account-signing-key-file=accounts.key",
        "--service-account-issuer=test",
        "--service-cluster-ip-range=10.0.0.0/24",
    ]
    kubectl = [
        TOOLS / "kubectl",
        f"--server=https://127.0.0.1:{port}",
        f"--certificate-authority={folder}/certificates/apiserver.crt",
        f"--token={token}",
        f"--kubeconfig={folder}/kubeconfig",
        f"--cache-dir={folder}/cache",
    ]
    with contextlib.ExitStack() as servers:
        for command in (etcd, api):
            server = Server(command, folder / f"{command[0].name}.log", cwd=folder)
            servers.callback(server.kill)
        until(lambda: attempt(*kubectl, "get", "--raw", "/readyz").returncode == 0, server.log.read_text)
        yield kubectl
