"""The client and the runtime over TLS."""

import pytest

from stillframe import Client, Error, NoDaemon, Target
from support.certificates import make_certificate


@pytest.fixture
def root(tmp_path):
    return make_certificate(tmp_path, "root")


@pytest.fixture
def port(daemon, root):
    """Where the daemon speaks TLS, as `localhost`."""
    certificate = make_certificate(root.parent, "localhost", root)
    daemon.restart("--tls-cert", str(certificate), "--tls-key", str(certificate.with_suffix(".key")))
    return daemon.address.rpartition(":")[2]


def compute(target):
    with Client(target) as client:
        return client.create_session().get("6 * 7")


def failure_at(target):
    with pytest.raises(Error) as failure:
        compute(target)
    return type(failure.value), str(failure.value)


def test_the_ca_is_trusted_in_place_of_the_platforms_roots(daemon, port, root, tmp_path, monkeypatch):
    address, stranger = f"https://localhost:{port}", make_certificate(tmp_path, "stranger")
    assert compute(Target(address, daemon.token, ca=root)) == 42
    assert "is not trusted" in failure_at(Target(address, daemon.token))[1]

    monkeypatch.setenv("SSL_CERT_FILE", str(root))
    assert compute(Target(address, daemon.token)) == 42
    assert failure_at(Target(address, daemon.token, ca=stranger)) == (
        Error,
        f"the certificate of {address} (as given) is not trusted: unable to get local issuer certificate. "
        "STILLFRAME_CA names the roots to trust.",
    )


def test_roots_in_a_folder_need_no_special_names(daemon, port, root, tmp_path, monkeypatch):
    target, (empty, full) = Target(f"https://localhost:{port}", daemon.token), (tmp_path / "empty", tmp_path / "full")
    empty.mkdir()
    full.mkdir()
    (full / "ours").write_text(root.read_text())
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(empty))
    assert failure_at(target) == (Error, "SSL_CERT_FILE and SSL_CERT_DIR lead to no PEM certificate.")
    monkeypatch.setenv("SSL_CERT_DIR", f"{empty}:{full}")
    assert compute(target) == 42


def test_a_certificate_for_another_host(port, root):
    address = f"https://127.0.0.1:{port}"
    message = f"the certificate of {address} (as given) names another host."
    assert failure_at(Target(address, ca=root)) == (Error, message)


def test_tls_on_one_side_only(daemon, port, root):
    kind, message = failure_at(Target(f"127.0.0.1:{port}"))
    assert (kind, "speaks TLS and needs https://" in message) == (NoDaemon, True)
    plain = f"https://{Target.from_home(daemon.home).address}"
    assert failure_at(Target(plain, ca=root)) == (Error, f"{plain} (as given) does not speak TLS. Leave out https://.")


def test_a_ca_file_that_is_missing_or_holds_no_certificate(port, root):
    address, missing, key = f"https://localhost:{port}", root.with_name("missing.pem"), root.with_suffix(".key")
    assert failure_at(Target(address, ca=missing))[1].startswith(f"cannot read the CA file {missing}: No such file")
    assert failure_at(Target(address, ca=key)) == (Error, f"the CA file {key} holds no PEM certificate.")


def test_a_program_is_debugged(program, port, root):
    address = f"https://localhost:{port}"
    program.daemon.env |= {"STILLFRAME_ADDR": address, "STILLFRAME_CA": root.name}
    program.client = Client(Target(address, program.daemon.token, ca=root))
    assert program.run_to("answer = 6 * 7\nprint(answer)  # print\n", "print") == "print"
    assert (program.show("answer"), program.run_on()) == ("42", "42\n")


def test_a_program_that_distrusts_the_daemon_says_so_and_runs_on(program, port):
    program.spawn("-m", "stillframe", "--wait", program.write("print(42)"), STILLFRAME_ADDR=f"https://localhost:{port}")
    ending = program.finish()
    assert (ending.code, ending.stdout) == (0, "42\n")
    assert f"TLS with https://localhost:{port} failed: invalid peer certificate: UnknownIssuer" in ending.stderr
