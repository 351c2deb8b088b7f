"""Which servers a traced trial is seen to use."""
import socket
import sys
from pathlib import Path

CLIENT = """import socket, sys
own = socket.create_server(("127.0.0.1", 0))
for address in own.getsockname(), *(("127.0.0.1", int(port)) for port in sys.argv[1:]):
    socket.create_connection(address)
"""


def report(aba, *ports):
    Path("client.py").write_text(CLIENT)
    command = " ".join([sys.executable, "-S", "client.py", *map(str, ports)])
    return " ".join(aba("compare", command, "true", "--runs", 3).stdout.split())


def test_a_trials_own_server_on_a_port_of_the_kernels_choosing_is_no_stranger(aba):
    assert "did not see" not in report(aba)


def test_its_own_server_does_not_hide_one_outside(aba):
    with socket.create_server(("127.0.0.1", 0)) as outside:
        port = outside.getsockname()[1]
        assert f"did not see what the server at port {port} did" in report(aba, port)
