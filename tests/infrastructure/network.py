"""The network namespace that `make test-infrastructure` runs in, and hosts inside it."""

import json
import subprocess

BRIDGE = "isotok0"
GATEWAY = "10.77.0.1"
"""The tests' own address, as the hosts see it. It forwards nothing."""


def ip(*arguments, inside=()):
    return subprocess.check_output([*inside, "ip", *map(str, arguments)], text=True)


def require_no_way_out():
    links = json.loads(ip("-json", "link", "show", "up"))
    others = [link["ifname"] for link in links if not link["ifname"].startswith(("lo", "isotok"))]
    assert not others, f"{others} may lead off this machine. Run `make test-infrastructure`."


class Host:
    """A machine with its own address, name and view of the files, on a bridge with the others."""

    def __init__(self, number, folder, hidden=()):
        require_no_way_out()
        if BRIDGE not in ip("link", "show"):
            ip("link", "add", BRIDGE, "address", "02:00:00:00:00:01", "type", "bridge")
            ip("address", "add", f"{GATEWAY}/24", "dev", BRIDGE)
            ip("link", "set", BRIDGE, "up")
        self.name, self.address = f"host{number}", f"10.77.0.{number}"
        self._cable = f"isotok{number}"
        # It holds the namespaces for as long as this process keeps its input open.
        self._holder = subprocess.Popen(
            ["unshare", "--net", "--mount", "--uts", "sh", "-c", "echo && exec cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._holder.stdout.readline()
        self.enter = ["nsenter", f"--target={self._holder.pid}", "--net", "--mount", "--uts"]
        self.enter.append(f"--wd={folder}")
        """Put before a command, this runs it on the host."""
        peer = ["peer", "name", "eth0", "netns", self._holder.pid]
        ip("link", "add", self._cable, "up", "type", "veth", *peer)
        ip("address", "add", f"{self.address}/24", "dev", "eth0", inside=self.enter)
        for link in ("lo", "eth0"):
            ip("link", "set", link, "up", inside=self.enter)
        if not (names := folder / "hosts").exists():
            lines = [f"10.77.0.{n} host{n}\n" for n in range(2, 255)]
            names.write_text("".join(["127.0.0.1 localhost\n", *lines]))
        (resolver := folder / "resolv.conf").write_text("nameserver 127.0.0.1\n")
        self.run("hostname", self.name)
        self.run("mount", "--bind", names, "/etc/hosts")
        self.run("mount", "--bind", resolver, "/etc/resolv.conf")
        for path in hidden:
            self.run("mount", "-t", "tmpfs", "none", path)
        self.connect()

    def run(self, *command, **options):
        return subprocess.check_output([*self.enter, *command], text=True, **options)

    def cut_off(self):
        """Its packets vanish, and nobody is told."""
        ip("link", "set", self._cable, "nomaster")

    def connect(self):
        ip("link", "set", self._cable, "master", BRIDGE)

    def remove(self):
        self._holder.communicate()
