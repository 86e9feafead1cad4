"""`maskc kem`."""

from __future__ import annotations

from argparse import Namespace

from maskc.build.options import Options
from maskc.cli.arguments import given_options
from maskc.cli.report import Report
from maskc.kem.bundle import build_bundle


def kem_command(arguments: Namespace) -> Report:
    options = Options(source="ml_kem_decaps", **given_options(arguments))
    bundle = build_bundle(options, arguments.output)
    files, parts = bundle.library.files, bundle.library.entries
    decaps = parts["decaps"]
    text = (
        f"built {decaps.parameters['scheme'].upper()} at order {decaps.order} in {arguments.output}: "
        f"{', '.join(files)}, with the entries {', '.join(parts)}"
    )
    data = {key: value for key, value in decaps.identity.items() if key != "entry"}
    data |= {"folder": str(arguments.output), "files": files, "secret_key_bytes": bundle.secret_key_bytes}
    return Report(text, data | {"parts": {name: manifest.to_json() for name, manifest in parts.items()}})
