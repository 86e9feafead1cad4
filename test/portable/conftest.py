from functools import cache

import pytest

from portable.machines import HERE
from portable.subjects import Subject


@pytest.fixture(scope="session")
def subject(tmp_path_factory):
    """Builds once from a name of the library or `:` and one of gadgets.py, then NAME=VALUE for what is not default."""

    @cache
    def built(text):
        name, *settings = text.split()
        parameters = dict(setting.split("=") for setting in settings)
        source = f"{HERE / 'gadgets.py'}{name}" if name.startswith(":") else name
        return Subject.of(tmp_path_factory.mktemp("subject"), source, int(parameters.pop("order", 1)), **parameters)

    return built
