"""Packs the web page, its modules and some answers into one HTML file that needs no server."""

import base64
import json
import posixpath
import re
from collections.abc import Mapping
from importlib.resources import files

import msgspec

# The service's own page, read as data: none of its code is imported.
_STATIC = files("coterie_dashboard") / "static"
_IMPORT = re.compile(r'(?m)^(import .* from ")(\.[^"]+)')
_SCRIPTS = re.compile(
    r'(?s)<script type="importmap">(.*?)</script>\s*<script type="module" src="static/(.*?)">'
)
_STYLE = re.compile(r'<link rel="stylesheet" href="static/(.*?)">')


def one_file(answers: Mapping[str, object]) -> str:
    """`answers` are what the API would give, by path."""
    page = _STYLE.sub(lambda link: f"<style>{_text(link[1])}</style>", _text("index.html"))
    scripts = _SCRIPTS.search(page)
    assert scripts
    libraries, main = json.loads(scripts[1])["imports"], scripts[2]
    modules = {name: _text(path.removeprefix("./static/")) for name, path in libraries.items()}
    _gather(main, modules)
    imports = {
        name: f"data:text/javascript;base64,{base64.b64encode(source.encode()).decode()}"
        for name, source in modules.items()
    }
    # No text of a user's can then close the element.
    data = msgspec.json.encode(answers).decode().replace("<", "\\u003c")
    return (
        f"{page[: scripts.start()]}"
        f"<!-- {_notices()} -->\n"
        f'<script type="application/json" id="answers">{data}</script>\n'
        f'<script type="importmap">{json.dumps({"imports": imports})}</script>\n'
        f'<script type="module">import "{main}";{page[scripts.end() :]}'
    )


def _gather(path: str, modules: dict[str, str]) -> None:
    """Add a module and all that it imports, under their paths. A data URL has no relatives."""

    def renamed(found: re.Match[str]) -> str:
        imported = posixpath.normpath(posixpath.join(posixpath.dirname(path), found[2]))
        if imported not in modules:
            _gather(imported, modules)
        return found[1] + imported

    modules[path] = ""
    modules[path] = _IMPORT.sub(renamed, _text(path))


def _notices() -> str:
    """The bundled libraries' licences, which must go with every copy."""
    names = sorted(one.name for one in (_STATIC / "vendor").iterdir() if "LICENSE" in one.name)
    return "\n".join(f"{name}\n{_text(f'vendor/{name}')}" for name in names)


def _text(name: str) -> str:
    return (_STATIC / name).read_text(encoding="utf-8")
