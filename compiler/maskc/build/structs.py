"""The C structs of an entry's contexts, and the function that takes them."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence

from maskc.build.names import identifier, parameter_names
from maskc.manifest import Argument


def pointer_to(argument: Argument, name: str) -> str:
    return f"{'const ' * (argument.direction == 'in')}uint{8 * argument.element_bytes}_t *{name}"


def struct_declarations(entry: str, arguments: Mapping[str, Argument]) -> str:
    """Empty unless an argument is the field of a context. `arguments` are by their names in C."""
    if not any(argument.member for argument in arguments.values()):
        return ""
    groups: dict[str, list[Argument]] = {}
    for argument in arguments.values():
        groups.setdefault((argument.member or argument.name).partition(".")[0], []).append(argument)
    types, parameters, passed = [], [], {}
    for name, group in zip(parameter_names(list(groups)), groups.values(), strict=True):
        if not group[0].member:
            parameters.append(pointer_to(group[0], name))
            passed[group[0].name] = name
            continue
        members = _members(group)
        types.append(_struct(f"{entry}_{name}_t", group[0].struct or "", members))
        parameters.append(f"{'const ' * all(a.direction == 'in' for a in group)}{entry}_{name}_t *{name}")
        passed |= {argument.name: f"{name}->{member}" for member, argument in members.items()}
    definitions = "\n\n".join(types)
    return f"""

{definitions}

/* The same call, with one pointer for each struct. */
static inline int {entry}_struct({", ".join(parameters)}) {{
  return ({entry})({", ".join(passed[argument.name] for argument in arguments.values())});
}}"""


def _members(group: Sequence[Argument]) -> dict[str, Argument]:
    """In the order of their names, since that of the arguments depends on their directions."""
    ordered = sorted(group, key=lambda argument: argument.name)
    names = [(argument.member or "").partition(".")[2].replace(".", "_") for argument in ordered]
    return dict(zip(parameter_names(names), ordered, strict=True))


def _struct(alias: str, kind: str, members: Mapping[str, Argument]) -> str:
    """Its tag comes from its layout. So entries share a type exactly if they agree on it, even from two headers."""
    lines = [
        pointer_to(a, name)
        if a.count_from
        else f"uint{8 * a.element_bytes}_t {name}[{a.size_bytes // a.element_bytes}]"
        for name, a in members.items()
    ]
    if all(a.element_bytes < 4 or a.count_from for a in members.values()):
        lines.insert(0, "uint32_t maskc_alignment")
    encodings = [(a.encoding, a.bits, a.modulus, a.shares, a.count) for a in members.values()]
    tag = f"maskc_{identifier(kind)}_{hashlib.sha256(repr((lines, encodings)).encode()).hexdigest()[:12]}"
    body = "".join(f"  {line};\n" for line in lines)
    return (
        f"#ifndef MASKC_{tag}\n#define MASKC_{tag}\nstruct {tag} {{\n{body}}};\n#endif\ntypedef struct {tag} {alias};"
    )
