"""Stands in for the two agents that a Ray node starts, neither of which an embedded Ray needs.

They serve the dashboard and runtime environments, and take seconds to load. The node waits for
their ports, and aborts if those take 15 s, as they can on a busy machine. Run as a script.
"""

import os
import sys

# Ray reads -1 as "not served", but wants a number for the last, which it never calls here.
_PORTS = {
    "dashboard_agent_listen_port": -1,
    "metrics_agent_port": -1,
    "metrics_export_port": -1,
    "runtime_env_agent_port": 9,
}


def main() -> None:
    options = dict(argument.split("=", 1) for argument in sys.argv if "=" in argument)
    for name, port in _PORTS.items():
        path = os.path.join(options["--session-dir"], f"{name}_{options['--node-id']}")
        with open(partial := f"{path}.{os.getpid()}", "w") as file:
            file.write(str(port))
        os.replace(partial, path)
    sys.stdin.read()  # The node holds the other end for as long as it lives.


if __name__ == "__main__":
    main()
