"""A Ray cluster whose head and workers are separate hosts."""

import itertools
import subprocess

from tests.cluster.nodes import Cluster, HeadPorts
from tests.infrastructure.network import GATEWAY, Host


def between_hosts(s3):
    """What a host needs on top of `guarded_environment`, which keeps Ray on loopback."""
    names = (f"{prefix}{n}" for prefix in ("10.77.0.", "host") for n in range(1, 100))
    return {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "1",
        "AWS_ENDPOINT_URL": f"http://{GATEWAY}:{s3.server_port}",
        "RAY_worker_niceness": "0",  # On a busy machine, workers would hardly get to run.
        "no_proxy": ",".join(["127.0.0.1", "localhost", *names]),
    }


class HostCluster(Cluster):
    """No host can see the `hidden` folders."""

    def __init__(self, s3, hidden):
        super().__init__()
        self.hosts, self._hidden, self._addresses = {}, hidden, itertools.count(20)
        self.environment |= between_hosts(s3) | {
            # The head gives up on a silent host after about 15 s, and not after a minute.
            "RAY_health_check_period_ms": "500",
            "RAY_health_check_timeout_ms": "2500",
            # Its calls in flight fail after 20 s, and not after 7 minutes.
            "RAY_grpc_client_keepalive_time_ms": "5000",
            "RAY_grpc_client_keepalive_timeout_ms": "15000",
        }

    def start_head(self):
        ports, head = HeadPorts(), self._new_host("head")
        self.address = f"{head.address}:{self.port}"
        self.url = f"http://{head.address}:{self.jobs_port}"
        options = "--head --block --no-monitor --include-log-monitor=false --disable-usage-stats"
        options += " --num-cpus=0 --num-gpus=0 --min-worker-port=0 --max-worker-port=0"
        options += f" --node-ip-address={head.address} --dashboard-host={head.address}"
        options += f" --port={self.port} --dashboard-port={self.jobs_port}"
        options += " --object-store-memory=200000000"
        more = [f"--temp-dir={self.folder}", '--resources={"TPU": 0}', *ports.options]
        self._start("head", ["-m", "ray.scripts.scripts", "start", *options.split(), *more], {})
        self._wait("head", lambda: ports.report_to(self.processes()))
        self._wait("head", lambda: f":{ports.agent} " in head.run("ss", "-ltn"))
        self._wait("head", lambda: "--block" in self._log("head").read_text())

    def name_at(self, address):
        return next((name for name, host in self.hosts.items() if host.address == address), None)

    def remove(self, name):
        super().remove(name)
        self.hosts.pop(name).remove()

    def _new_host(self, name):
        self.hosts[name] = Host(next(self._addresses), self.folder, self._hidden)
        return self.hosts[name]

    def _start(self, name, arguments, environment):
        host = self.hosts.get(name) or self._new_host(name)
        arguments = [str(argument).replace("127.0.0.1", host.address) for argument in arguments]
        with self._log(name).open("w") as output:
            self.nodes[name] = subprocess.Popen(
                [*host.enter, self.python, "-u", *arguments],
                env=self.environment | environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
