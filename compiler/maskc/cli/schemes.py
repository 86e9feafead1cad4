"""`maskc kem` and `maskc sign`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from maskc.build.options import Options
from maskc.cli.arguments import given_options
from maskc.cli.report import Report
from maskc.schemes.bundle import Bundle, Interface
from maskc.schemes.kem import KEM, build_kem
from maskc.schemes.sign import SIGN, build_sign


def kem_command(arguments: Namespace) -> Report:
    return _build(KEM, build_kem, arguments)


def sign_command(arguments: Namespace) -> Report:
    return _build(SIGN, build_sign, arguments)


def _build(interface: Interface, build: Callable[[Options, Path], Bundle], arguments: Namespace) -> Report:
    bundle = build(Options(source=interface.sources[interface.main], **given_options(arguments)), arguments.output)
    files, parts = bundle.library.files, bundle.library.entries
    main = parts[interface.main]
    text = (
        f"built {main.parameters['scheme'].upper()} at order {main.order} in {arguments.output}: "
        f"{', '.join(files)}, with the entries {', '.join(parts)}"
    )
    data = {key: value for key, value in main.identity.items() if key != "entry"}
    data |= {"folder": str(arguments.output), "files": files, "secret_key_bytes": bundle.secret_key_bytes}
    return Report(text, data | {"parts": {name: manifest.to_json() for name, manifest in parts.items()}})
