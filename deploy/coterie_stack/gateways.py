"""FreeRADIUS and Caddy on loopback, with the configuration that deploy/ gives to users."""

import shutil
from pathlib import Path

from coterie_stack.process import TOOLS, Process, listens

DEPLOY = Path(__file__).parents[1]
RADIUS_SECRET = "loopback-only"

# What a site has already. Debian's own needs a user and certificates that unpacking does not make.
_RADIUSD = """
prefix = {folder}
localstatedir = {folder}
logdir = {folder}
run_dir = {folder}
radacctdir = {folder}/radacct
libdir = {libraries}
thread pool {{
    start_servers = 2
}}
client loopback {{
    ipaddr = 127.0.0.1
    secret = {secret}
}}
modules {{
    expr {{
    }}
    always ok {{
        rcode = ok
    }}
    always fail {{
        rcode = fail
    }}
    $INCLUDE mods-enabled/
}}
policy {{
    $INCLUDE policy.d/
}}
server site {{
    listen {{
        type = acct
        ipaddr = 127.0.0.1
        port = {port}
    }}
    accounting {{
        ok
        coterie_accounting
    }}
}}
$INCLUDE sites-enabled/
"""


def freeradius_server(folder: Path, port: int, service: str, token: str) -> Process:
    """Takes accounting packets on this UDP port, and posts them to the `service`'s URL."""
    shutil.copytree(DEPLOY / "freeradius", folder)
    module, log = folder / "mods-enabled" / "coterie", folder / "freeradius.log"
    text = module.read_text().replace("https://study.example.org", service)
    module.write_text(text.replace("coterie-gateway-...", token))
    libraries = f"{TOOLS}/freeradius/usr/lib/freeradius:/usr/lib/freeradius"
    (folder / "radiusd.conf").write_text(
        _RADIUSD.format(folder=folder, libraries=libraries, secret=RADIUS_SECRET, port=port)
    )
    command = ["freeradius", "-f", "-d", str(folder), "-l", "stdout"]
    return Process(command, log, lambda: "Ready to process requests" in log.read_text())


def caddy_server(folder: Path, https_port: int, http_port: int, service: str) -> Process:
    """Serves `localhost` under Caddy's own authority, whose root is at `caddy_root(folder)`."""
    own = f"\tskip_install_trust\n\thttps_port {https_port}\n\thttp_port {http_port}\n"
    text = (
        (DEPLOY / "caddy" / "Caddyfile").read_text().replace("\tadmin off\n", f"\tadmin off\n{own}")
    )
    # The fullest log, so that a search of it for tokens means something.
    text = text.replace("\tlog default {\n", "\tlog default {\n\t\tlevel DEBUG\n")
    folder.mkdir(parents=True)
    (folder / "Caddyfile").write_text(text.replace("HOST} {\n", "HOST} {\n\tbind 127.0.0.1\n"))
    variables = {
        "STUDY_HOST": "localhost",
        "STUDY_SERVICE": service.removeprefix("http://"),
        "STUDY_PUBLIC": str(folder),
        "XDG_DATA_HOME": str(folder),
        "XDG_CONFIG_HOME": str(folder),
    }
    log = folder / "caddy.log"

    def ready() -> bool:
        return listens(https_port) and any(folder.glob("caddy/certificates/local/localhost/*.json"))

    return Process(["caddy", "run", "--config", str(folder / "Caddyfile")], log, ready, variables)


def caddy_root(folder: Path) -> Path:
    return folder / "caddy" / "pki" / "authorities" / "local" / "root.crt"
