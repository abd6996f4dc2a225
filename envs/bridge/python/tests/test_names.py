"""Other people's programs import the names in fixtures/public_names.txt. Add to it, and never take away."""

import dataclasses
import importlib
import pkgutil
import unittest
from collections.abc import Iterator
from pathlib import Path

import forkgap


def public() -> Iterator[tuple[str, object]]:
    found = [module.name for module in pkgutil.walk_packages(forkgap.__path__, "forkgap.")]
    for name in ["forkgap", *(name for name in found if "._" not in name)]:
        module = importlib.import_module(name)
        yield name, module
        if not name.startswith("forkgap.examples."):  # Those are programs.
            yield from ((f"{name}:{item}", getattr(module, item)) for item in module.__all__)


class Names(unittest.TestCase):
    def test_none_is_lost_or_added_unseen(self) -> None:
        stored = (Path(__file__).parent / "fixtures" / "public_names.txt").read_text().split()
        self.assertEqual(sorted(name for name, _ in public()), stored)

    def test_optional_fields_are_given_by_keyword(self) -> None:
        for name, value in public():
            for field in dataclasses.fields(value) if dataclasses.is_dataclass(value) else ():
                required = field.default is dataclasses.MISSING and field.default_factory is dataclasses.MISSING
                self.assertTrue(required or field.kw_only, f"{name}.{field.name}")
