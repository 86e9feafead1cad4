"""What a built gadget should compute."""

from __future__ import annotations

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from maskc.build.sources import find_reference, find_source
from maskc.build.user_code import imports_of, running_user_code
from maskc.errors import FailedCall, MaskcError
from maskc.files import FileReference
from maskc.language.signature import Signature
from maskc.language.signed import SInt
from maskc.language.types import ArrayOf, call_with
from maskc.lengths import bind, lengths_in
from maskc.manifest import Manifest

Values = dict[str, list[int]]  # the plain elements of each argument


@dataclass(frozen=True)
class Reference:
    manifest: Manifest
    function: Callable[..., Any]
    arrays: frozenset[str]  # the arguments that the function takes or gives as lists
    sampler: Callable[..., Mapping[str, Any]] | None = None
    signature: Signature | None = None  # of a Python source

    @classmethod
    def of(cls, manifest: Manifest) -> Reference | None:
        gadget = find_source(manifest.source).gadget
        function = find_reference(manifest.reference) if manifest.reference else gadget and gadget.reference
        if not function:
            return None
        if gadget:
            arrays = [name for name, type_ in gadget.signature.inputs.items() if isinstance(type_, ArrayOf)]
        else:
            arrays = [a.name for a in manifest.arguments if a.count_from or a.count != manifest.parameters.get("count")]
        sampler, signature = (gadget.sample, gadget.signature) if gadget else (None, None)
        return cls(manifest, function, frozenset(arrays), sampler, signature)

    def sample(self, chance: random.Random) -> Values:
        """Inputs that the gadget wants to be tried on, if it has any."""
        if not self.sampler:
            return {}
        values: Values = {}
        for _ in range(1 if self.arrays else self.manifest.arguments[0].count):
            with imports_of(_file_in(self.manifest.source)), running_user_code():
                drawn = call_with(self.sampler, {**self.manifest.parameters, "chance": chance})
                for name, value in self._fields_in(drawn, "in the gadget's sample").items():
                    values.setdefault(name, []).extend(value if name in self.arrays else [value])
        inputs = {argument.name: argument for argument in self.manifest.inputs}
        for name, row in values.items():
            argument = inputs.get(name)
            if argument and self._is_signed(name):
                row[:] = [value + argument.limit if value in range(-argument.limit // 2, 0) else value for value in row]
            fits = argument and (argument.count_from or len(row) == argument.count)
            if not argument or not fits or not all(value in range(argument.limit) for value in row):
                raise MaskcError(f"the gadget's sample gives values for '{name}' that fit none of its inputs")
        try:
            lengths_in(self.manifest, values)
        except MaskcError as error:
            raise MaskcError(f"in the gadget's sample, {error.message}") from None
        return values

    def outcome(self, inputs: Values) -> Values | FailedCall:
        try:
            return self(inputs)
        except FailedCall as failure:
            return failure

    def __call__(self, inputs: Values) -> Values:
        with imports_of(_file_in(self.manifest.reference or self.manifest.source)):
            return self._expected(inputs)

    def _expected(self, inputs: Values) -> Values:
        outputs = bind(self.manifest, lengths_in(self.manifest, inputs)).outputs
        halves = {a.name: a.limit // 2 for a in self.manifest.inputs if self._is_signed(a.name)}
        inputs = inputs | {name: [(value ^ half) - half for value in inputs[name]] for name, half in halves.items()}
        expected: Values = {argument.name: [] for argument in outputs}
        for element in range(1 if self.arrays else self.manifest.arguments[0].count):
            given = {name: list(row) if name in self.arrays else row[element] for name, row in inputs.items()}
            results = self._results(given, [argument.name for argument in outputs])
            for argument in outputs:
                result: Any = results.get(argument.name)
                values = result if isinstance(result, Sequence) else [result]
                if not all(isinstance(value, int) for value in values):
                    raise MaskcError(f"the reference function must give integers for '{argument.name}', not {result!r}")
                expected[argument.name] += [value % argument.limit for value in values]
        for argument in outputs:
            if (length := len(expected[argument.name])) != argument.count:
                raise MaskcError(
                    f"the reference function gives {length} values for '{argument.name}', not {argument.count}"
                )
        return expected

    def _results(self, inputs: Mapping[str, Any], outputs: Sequence[str]) -> Mapping[str, Any]:
        """A context is one argument of the function, and one result."""
        owners = self.signature.owners if self.signature else {}
        names = list(dict.fromkeys(owners.get(name, name) for name in outputs))
        with running_user_code():
            whole = self.signature.gather(inputs) if self.signature else inputs
            result = call_with(self.function, {**self.manifest.parameters, **whole})
        if not names and result is None:
            return {}
        results = [result] if len(names) == 1 else result
        if not isinstance(results, Sequence) or len(results) != len(names):
            raise MaskcError(f"the reference function must return a tuple of {len(names)} results, not {result!r}")
        return self._fields_in(dict(zip(names, results, strict=True)), "from the reference function")

    def _is_signed(self, name: str) -> bool:
        declared = self.signature.inputs.get(name) if self.signature else None
        return isinstance(declared.element if isinstance(declared, ArrayOf) else declared, SInt)

    def _fields_in(self, values: Mapping[str, Any], role: str) -> Mapping[str, Any]:
        """Each field of a context by its own name, unless it is None."""
        if not self.signature:
            return values
        fields = self.signature.scatter(values, role)
        return {name: value for name, value in fields.items() if value is not None or name in values}


def _file_in(name: str) -> Path | None:
    file = FileReference.parse(name)
    return file.path if file else None
