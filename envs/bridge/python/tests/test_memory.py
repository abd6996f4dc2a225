import collections
import dataclasses
import enum
import importlib.util
import json
import os
import pathlib
import random
import sys
import threading
import types
import unittest
import zlib
from typing import Any, NamedTuple
from unittest import mock

from forkgap import Action, Point, _memory, _secrets, guard

HERE = [__name__]

# What fixtures/memory_1.bin holds.
STORED = {
    "plain": [None, True, 2**70, -0.5, "设置", b"\0\xff", "long" * 99, "long" * 99, (1, [2]), {3}, {(5, 6): 7}],
    "collections": [collections.deque([1], 3), collections.Counter("aab"), collections.defaultdict(list, a=[1])],
    "own": [Action("tap", at=Point(1, 2)), guard.Lesson("k", "circles", "t")],
}


class Colour(str, enum.Enum):  # noqa: UP042
    RED = "red"


class Mode(enum.Flag):
    READ = 1
    WRITE = 2


class Pair(NamedTuple):
    left: int
    right: list[int]


@dataclasses.dataclass(frozen=True, slots=True)
class Slotted:
    value: bytes


@dataclasses.dataclass
class Step:
    note: Any
    built = 0

    def __post_init__(self) -> None:
        Step.built += 1


def fork(skip: tuple[str, ...] = (), **attributes: Any) -> Any:
    memory = _memory.capture(types.SimpleNamespace(**attributes), packages=HERE, skip=skip)
    copy = types.SimpleNamespace(stale=1, **{name: "the copy's own" for name in skip})
    _memory.restore(copy, memory, packages=HERE, skip=skip)
    return copy


def forged(value: object) -> bytes:
    return b"forkgap memory 1\n" + zlib.compress(json.dumps({"x": value}).encode())


class MemoryTest(unittest.TestCase):
    def test_values_come_back_with_their_types(self) -> None:
        values = [
            [None, True, 2**70, -0.5, float("inf"), "设置\udc80", b"\0\xff", "long" * 99, "long" * 99],
            [(1, [2]), {3}, frozenset({4}), {(5, 6): {7: "bytes"}}, ["list", []], Colour.RED, Pair(1, [2])],
            [collections.deque([1], 3), collections.Counter("aab"), collections.OrderedDict(b=1, a=2)],
            [collections.defaultdict(list, a=[1]), Slotted(b"x"), Step(Step({})), Mode.READ | Mode.WRITE, Mode(0)],
        ]
        self.assertEqual(repr(vars(fork(values=values))), repr({"values": values}))

    def test_sharing_and_cycles_are_kept(self) -> None:
        history: list[Any] = [Step({"k": "v" * 300}), {1}]
        history.append(history)
        copy = fork(history=history, last=history[0], note=history[0].note, seen=history[1])
        self.assertIs(copy.history[2], copy.history)
        self.assertIs(copy.last, copy.history[0])
        self.assertIs(copy.note, copy.last.note)
        self.assertIs(copy.seen, copy.history[1])

    def test_a_generator_goes_on_where_it_was(self) -> None:
        source = random.Random(1)
        source.random()
        self.assertEqual(fork(source=source).source.random(), source.random())

    @unittest.skipUnless(importlib.util.find_spec("numpy"), "it needs NumPy")
    def test_arrays(self) -> None:
        numpy = importlib.import_module("numpy")
        values = [numpy.arange(6, dtype="uint8").reshape(2, 3).T, numpy.float32(0.5)]
        self.assertEqual(repr(fork(values=values).values), repr(values))
        with self.assertRaises(ValueError):
            _memory.restore(types.SimpleNamespace(), forged(["array", "O", [1], "AAAAAAAAAAA="]))

    def test_a_client_is_never_saved_also_where_it_is_shared(self) -> None:
        client = threading.Lock()
        copy = fork(("client",), client=client, planner=Step(client))
        self.assertEqual([copy.client, copy.planner.note], ["the copy's own"] * 2)

    def test_nothing_is_left_out_in_silence(self) -> None:
        class Table(dict[str, int]):
            pass

        for value in (threading.Lock(), lambda: 0, types.SimpleNamespace(), Table(a=1)):
            with self.assertRaisesRegex(TypeError, r"history\[0\]\.note is a .* cannot be saved"):
                fork(history=[Step(value)])
        with self.assertRaisesRegex(TypeError, r"headers\['a'\] holds an API key"):
            _memory.capture(types.SimpleNamespace(headers={"a": "Bearer k123"}), secrets=["k123"])

    def test_secrets(self) -> None:
        with mock.patch.dict(
            os.environ, {"MY_PASSWORD_2": "not-real", "MY_KEY": "EMPTY", "MINE": "no secret"}, clear=True
        ):
            secrets = _secrets.known(types.SimpleNamespace(api_token="not-real-either", max_tokens=99999999))
        self.assertEqual(secrets, {"not-real", "not-real-either"})
        self.assertEqual(_secrets.among(types.SimpleNamespace(keyword="a long search", password="password")), {})
        with self.assertRaisesRegex(TypeError, "request holds an API key"):
            _memory.capture(types.SimpleNamespace(request=b"Bearer not-real"), secrets=secrets)

    def test_forkgaps_own_classes_go_by_fixed_tags(self) -> None:
        owner = types.SimpleNamespace(x=[Action("tap", at=Point(1, 2)), guard.Lesson("k", "circles", "t")])
        self.assertEqual(vars(fork(x=owner.x)), vars(owner))
        self.assertNotIn(b"forkgap.", zlib.decompress(_memory.capture(owner).partition(b"\n")[2]))
        for tag in ("Observation", "guard step", "guard noise", "guard lesson"):
            _memory.restore(owner, forged(["object", "forkgap", tag, {}]))

    def test_stored_memory_opens_whole(self) -> None:
        owner = types.SimpleNamespace()
        _memory.restore(owner, (pathlib.Path(__file__).parent / "fixtures" / "memory_1.bin").read_bytes())
        self.assertEqual(repr(vars(owner)), repr(STORED))

    def test_loading_calls_and_imports_nothing(self) -> None:
        step, built = Step(1), Step.built
        self.assertEqual((fork(step=step).step, Step.built), (step, built))
        for memory in (
            forged(["object", "colorsys", "Thing", {}]),
            forged(["object", "threading", "Event", {}]),
            forged(["object", __name__, "threading.Event", {}]),
            forged(["object", __name__, "fork", {}]),
            forged(["named", __name__, "Step", []]),
            forged(["defaultdict", "print", []]),
            forged(["object", "forkgap", "Agent", {}]),
            forged(["flag", __name__, "Step", 1]),
            forged(["again", 99]),
            forged({"a": 1}),
            forged(1)[:-9],
            b"\x80\x04N.",
        ):
            owner, modules = types.SimpleNamespace(kept=1), set(sys.modules)
            with self.assertRaisesRegex(ValueError, "the memory"):
                _memory.restore(owner, memory, packages=[*HERE, "colorsys"])
            self.assertEqual((vars(owner), set(sys.modules)), ({"kept": 1}, modules))
