"""The manifests: what a real kube-apiserver says of them, and their containers' commands run as plain processes."""

import copy
import json
import os
import re
import signal
import tempfile
from pathlib import Path

import pytest

from apiserver import apiserver
from cluster import TOKEN, Proxy, node_of
from servers import DEPLOY, NOT_SERVING, SERVING, attempt, edited, free_port, health, on_loopback, refusal, run, until
from stillframe import NoDaemon

NAMESPACE = "stillframe"
SECRETS = {"tokens": {"token": TOKEN, "read-token": "the-read-only-token"}}
STRICT = ["--validate=strict", "--warnings-as-errors"]


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    with apiserver(tmp_path_factory.mktemp("apiserver")) as kubectl:
        yield [*kubectl, f"--namespace={NAMESPACE}"]


@pytest.fixture(scope="module")
def objects(kubectl):
    """Each by its kind and name, as the server stored it."""
    stored = json.loads(run(*kubectl, "apply", *STRICT, "--kustomize", DEPLOY, "--output=json"))["items"]
    # A cluster's controllers would make this.
    run(*kubectl, "create", "serviceaccount", "default")
    return {(it["kind"], it["metadata"]["name"]): it for it in stored}


@pytest.fixture(scope="module")
def tls():
    """The files of that secret, made as the manual says, in a folder that the image's user can read."""
    manual = (DEPLOY.parent / "docs/deploying.md").read_text()
    with tempfile.TemporaryDirectory() as name:
        run("bash", "-ec", re.search(r"```sh\n(new=.*?)```", manual, re.DOTALL)[1], cwd=name)
        folder, keys = Path(name), re.findall(r"--from-file (\S+)", manual)
        folder.chmod(0o755)
        for file in folder.iterdir():
            file.chmod(0o644) if file.name in keys else file.unlink()
        yield folder


def pod_of(workload, name):
    """The pod that its controller would make."""
    template = copy.deepcopy(workload["spec"]["template"])
    for claim in workload["spec"].get("volumeClaimTemplates", []):
        volume = claim["metadata"]["name"]
        claimed = {"name": volume, "persistentVolumeClaim": {"claimName": f"{volume}-{name}"}}
        template["spec"].setdefault("volumes", []).append(claimed)
    template["metadata"] |= {"name": name, "namespace": NAMESPACE}
    return {"apiVersion": "v1", "kind": "Pod"} | template


def node_pod(objects, ordinal=0):
    return pod_of(objects["StatefulSet", "stillframe"], f"stillframe-{ordinal}")


def proxy_pod(objects):
    return pod_of(objects["Deployment", "proxy"], "proxy")


def container_of(pod):
    (container,) = pod["spec"]["containers"]
    return container


def variables_of(pod):
    """As a kubelet would work them out."""
    variables = {}
    for variable in container_of(pod)["env"]:
        match variable.get("valueFrom"):
            case {"fieldRef": {"fieldPath": path}}:
                value = pod["metadata"][path.removeprefix("metadata.")]
            case {"secretKeyRef": {"name": secret, "key": key}}:
                value = SECRETS[secret][key]
            case _:
                value = variable["value"]
                for name, earlier in variables.items():
                    value = value.replace(f"$({name})", earlier)
        variables[variable["name"]] = value
    return variables


def mount_of(pod, name):
    """A volume, and where the container sees it."""
    (volume,) = (it for it in pod["spec"]["volumes"] if it["name"] == name)
    (mount,) = (it for it in container_of(pod)["volumeMounts"] if it["name"] == name)
    return volume, mount["mountPath"]


def with_tls(texts, pod, tls):
    """The same texts, with the secret's files where they are here."""
    volume, path = mount_of(pod, "tls")
    assert volume["secret"]["secretName"] == "tls"
    return {name: text.replace(path, str(tls)) for name, text in texts.items()}


def node_variables(pod, image, tls):
    return on_loopback(image.variables | with_tls(variables_of(pod), pod, tls))


def probe(pod, kind, monitor):
    """Its answer from the daemon whose monitor was moved to this address."""
    asked = container_of(pod)[f"{kind}Probe"]["grpc"]
    assert variables_of(pod)["STILLFRAME_MONITOR"] == f"0.0.0.0:{asked['port']}"
    return health(monitor, asked["service"])


@pytest.mark.parametrize("make_pod", [node_pod, proxy_pod])
def test_the_restricted_profile_admits_the_pod_but_not_a_laxer_one(kubectl, objects, make_pod):
    create, pod = [*kubectl, "create", *STRICT, "--dry-run=server", "--filename=-"], make_pod(objects)
    run(*create, input=json.dumps(pod))
    del container_of(pod)["securityContext"]["capabilities"]
    assert 'forbidden: violates PodSecurity "restricted' in refusal(*create, input=json.dumps(pod))


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("livenessProbe", "livelinessProbe", "livelinessProbe"),
        ("port: 7411\n            service", "port: 99999\n            service", "grpc.port"),
    ],
)
@pytest.mark.usefixtures("objects")
def test_a_faulty_manifest_is_refused(kubectl, old, new, complaint):
    faulty = edited(run(*kubectl, "kustomize", DEPLOY), old, new)
    assert complaint in refusal(*kubectl, "apply", *STRICT, "--dry-run=server", "--filename=-", input=faulty)


def test_the_services_lead_to_the_ports_that_the_pods_listen_on(objects, image):
    listeners = [
        ("nodes", node_pod(objects), image.variables["STILLFRAME_LISTEN"]),
        ("proxy", proxy_pod(objects), variables_of(proxy_pod(objects))["PROXY_BIND"].split()[0]),
    ]
    for name, pod, address in listeners:
        service = objects["Service", name]["spec"]
        assert service["selector"] == pod["metadata"]["labels"]
        assert address == f"0.0.0.0:{service['ports'][0]['targetPort']}"


def test_a_node_has_a_volume_time_to_drain_and_no_service_links(objects, image):
    pod = node_pod(objects)
    volume, path = mount_of(pod, "data")
    assert ("persistentVolumeClaim" in volume, path) == (True, image.variables["STILLFRAME_HOME"])
    assert pod["spec"]["terminationGracePeriodSeconds"] * 1000 > int(variables_of(pod)["STILLFRAME_DRAIN_MS"])
    assert pod["spec"]["enableServiceLinks"] is False


def test_a_node_passes_its_probes_and_takes_its_name_and_tokens(objects, unpacked, image, tls, start):
    pod = node_pod(objects, 1)
    variables = node_variables(pod, image, tls)
    options = unpacked.options(variables)
    start(*unpacked.serve, **options).wait_for("Listening on")

    for kind in ("startup", "liveness", "readiness"):
        assert probe(pod, kind, variables["STILLFRAME_MONITOR"]) == SERVING
    flags = run(*unpacked.serve, "--help", **options)
    assert {name for name in variables_of(pod) if f"{name}=" not in flags} == {
        "STILLFRAME_TOKEN",
        "STILLFRAME_READ_TOKEN",
    }

    project = unpacked.root / "Shop.bas"
    project.write_text("Public stock As Long\n")
    reader = unpacked.options(variables | {"STILLFRAME_TOKEN": SECRETS["tokens"]["read-token"]})
    run(*unpacked.entrypoint, "load", project, **options)
    (session,) = json.loads(run(*unpacked.entrypoint, "sessions", "--json", **reader))
    assert node_of(session["id"]) == "stillframe-1"


def test_a_node_that_is_slow_to_start_is_live_and_not_ready(objects, unpacked, image, tls, start):
    # The daemon is in the same state while it loads a project as while it recovers.
    project, text = unpacked.root / "project", "".join(f"Sub P{number}()\nEnd Sub\n" for number in range(2000))
    project.mkdir()
    for number in range(300):
        (project / f"Module{number}.bas").write_text(text)
    pod = node_pod(objects)
    variables = node_variables(pod, image, tls)
    daemon = start(*unpacked.serve, "--load", project, **unpacked.options(variables))

    monitor = variables["STILLFRAME_MONITOR"]
    assert until(lambda: probe(pod, "startup", monitor)) == SERVING
    assert probe(pod, "liveness", monitor) == SERVING
    assert probe(pod, "readiness", monitor) == NOT_SERVING
    daemon.kill()


class Pods:
    """The StatefulSet's daemons on loopback addresses, and dnsmasq with the records of its headless Service."""

    def __init__(self, objects, image, tls, binary, start, folder):
        self._tls = tls
        self._objects, self._image, self._binary, self._start, self._folder = objects, image, binary, start, folder
        self.port, self.dns_port, self.daemons = free_port("127.0.0.10"), free_port(), {}
        service = objects["Service", objects["StatefulSet", "stillframe"]["spec"]["serviceName"]]
        assert service["spec"]["clusterIP"] == "None"
        self._domain = f"{service['metadata']['name']}.{NAMESPACE}.svc.cluster.local"
        self._records = folder / "records"
        self._records.mkdir()
        isolated = ["--conf-file=", "--no-resolv", "--no-hosts", "--local=/cluster.local/", "--no-daemon"]
        address = ["--bind-interfaces", "--listen-address=127.0.0.1", f"--port={self.dns_port}"]
        self._dns = start("dnsmasq", *isolated, *address, f"--hostsdir={self._records}").wait_for("started")

    def start(self, ordinal, host):
        pod = node_pod(self._objects, ordinal)
        name = pod["metadata"]["name"]
        moved = {"STILLFRAME_LISTEN": f"{host}:{self.port}", "STILLFRAME_HOME": str(self._folder / name)}
        variables = node_variables(pod, self._image, self._tls) | moved
        self.daemons[name] = self._start(self._binary, "serve", env=variables).wait_for("Listening on")
        (self._records / name).write_text(f"{host} {name}.{self._domain} {self._domain}\n")
        self._dns.process.send_signal(signal.SIGHUP)


def test_the_proxy_follows_the_pods_as_they_are_added_and_moved(objects, image, tls, binary, start, tmp_path):
    pods = Pods(objects, image, tls, binary, start, tmp_path)
    for ordinal in range(3):
        pods.start(ordinal, f"127.0.0.{10 + ordinal}")

    pod = proxy_pod(objects)
    volume, path = mount_of(pod, "config")
    files = with_tls(objects["ConfigMap", volume["configMap"]["name"]]["data"], pod, tls)
    files["nodes.cfg"] = edited(files["nodes.cfg"], "parse-resolv-conf", f"nameserver test 127.0.0.1:{pods.dns_port}")
    files["nodes.cfg"] = edited(files["nodes.cfg"], ":7410", f":{pods.port}")
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    command = [word.replace(path, str(tmp_path)) for word in container_of(pod)["command"]]
    variables = with_tls(variables_of(pod), pod, tls)
    proxy = Proxy(start, command, variables, binary, tmp_path, variables["PROXY_BIND"].partition(" ")[2])
    proxy.trust(tls / "root.pem")

    until(lambda: attempt(binary, "health", env=proxy.env).returncode == 0, proxy.server.log.read_text)
    until(lambda: proxy.spread() == set(pods.daemons))
    with proxy.client() as client:
        session = client.create_session("stillframe-1/shop")
        session.set("stock", 42)
        large = client.create_session("stillframe-0/large")
        large.set("text", os.urandom(20_000_000).hex())  # Noise keeps the export large.
        unread = large.export()
        next(unread)
        assert sum(map(len, large.export())) > large.get("Len(text)") / 2 == 20_000_000
        for unknown in ("stillframe-3", "other"):
            with pytest.raises(NoDaemon):
                client.create_session(f"{unknown}/shop")

        pods.start(3, "127.0.0.13")
        until(lambda: proxy.spread() == set(pods.daemons))
        assert session.get("stock") == 42

        pods.daemons.pop("stillframe-1").kill()
        with pytest.raises(NoDaemon):
            session.get("stock")
        assert proxy.spread() == set(pods.daemons)

        pods.start(1, "127.0.0.14")
        until(lambda: proxy.spread() == set(pods.daemons))
        assert session.get("stock") == 42
