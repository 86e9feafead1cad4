"""The gadget library. It uses only the public language, as a user's own gadgets do."""

import importlib
import pkgutil
from typing import Any

from maskc import Gadget

_MODULES = [importlib.import_module(module.name) for module in pkgutil.walk_packages(__path__, f"{__name__}.")]
_GADGETS = [value for module in _MODULES for value in vars(module).values() if isinstance(value, Gadget)]

# A gadget whose name starts with an underscore is a part of others.
LIBRARY: dict[str, Gadget[Any]] = {
    gadget.name: gadget for gadget in sorted(_GADGETS, key=lambda gadget: gadget.name) if gadget.name[0] != "_"
}
PARTS: dict[str, Gadget[Any]] = {gadget.name: gadget for gadget in _GADGETS if gadget.name[0] == "_"}

# Each family, with a variant that composes safely. A bare name stands for a faster one if fastest.toml has that.
FAMILIES = {
    "a2b": "a2b.one_hot",
    "a2b_q": "a2b_q.quadratic",
    "apply": "apply.one_hot",
    "b2a": "b2a.bitwise",
    "b2a_q": "b2a_q.quadratic",
    "cbd": "cbd.bitwise",
    "compare": "compare.sliced",
    "decode": "decode.one_hot",
    "refresh": "refresh.sni",
    "secadd": "secadd.kogge_stone",
    "secadd_q": "secadd_q.sliced",
    "secand": "secand.pini",
}
