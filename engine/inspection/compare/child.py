"""The child process, in which real CLIPS runs. It is started as a script, and imports nothing of defrule.

It reads a pickled job from the file that it is given, and writes pickled messages to standard output:

    ("trace", text)     what CLIPS wrote, with NUL after each piece; empty while it is busy
    ("names", rules, templates)
    ("input",)          it waits for a line on standard input
    ("failed", step, message)
    ("end", pickled facts, agenda, complaints)
    ("time", seconds)   the only message of a job that is not traced

A fact's field is an int, a symbol as str, a float with a fraction, or else bytes that write it in full.
"""

import gc
import os
import pickle
import re
import sys
import threading
import time
from collections.abc import Iterator
from math import isfinite
from typing import Any, NoReturn

import clips
from clips._clips import ffi, lib
from clips.common import CLIPSType

_INTEGER, _FLOAT, _SYMBOL = map(int, (CLIPSType.INTEGER, CLIPSType.FLOAT, CLIPSType.SYMBOL))
_MULTIFIELD = int(CLIPSType.MULTIFIELD)
_OUTPUT = {b"stdout", b"wdisplay", b"wdialog", b"wclips", b"wprompt", b"wtrace"}
_ERRORS = {b"stderr", b"stdwrn", b"werror", b"wwarning"}
_FIRE = re.compile(rb"FIRE +\d+ ")
# After `(halt)` the same words come as a WARNING.
_HALTED = re.compile(r"\] Execution halted|\[(FACTMCH|DRIVE)\d")
_PIECES_PER_MESSAGE = 20_000
_MOST_READS_PAST_END = 1000

Fields = tuple[Any, ...]


class Session:
    def __init__(self, job: dict[str, Any]) -> None:
        self.job = job
        self.parent = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        self.environment = clips.Environment()
        self.env = self.environment._env
        for router in list(self.environment.routers()):
            router.delete()
        self.step = 0
        self.start: float | None = None

    def send(self, *message: object) -> None:
        pickle.dump(message, self.parent)
        self.parent.flush()

    def leave(self, *message: object) -> NoReturn:
        self.send(*message)
        os._exit(0)  # perhaps from inside one of CLIPS's calls

    def run(self) -> NoReturn:
        ffi.def_extern("exit_function")(lambda *_: self.finish())
        lib.AddRouter(self.env, b"exit", 0, *[ffi.NULL] * 4, lib.exit_function, ffi.NULL)
        for self.step, (kind, text) in enumerate(self.job["steps"]):  # noqa: B020
            if kind == "drive" and self.start is None:
                self.start = time.process_time()
            self.take(kind, text)
        self.finish()

    def take(self, kind: str, text: str) -> None:
        self.carry_out(kind, text)

    def carry_out(self, kind: str, text: str) -> bool:
        encoded = text.encode(errors="replace")
        if kind == "construct":
            return bool(lib.Build(self.env, encoded) == lib.BE_NO_ERROR)
        if kind == "facts":
            return bool(lib.LoadFactsFromString(self.env, encoded, len(encoded)) >= 0)
        return bool(lib.Eval(self.env, encoded, ffi.NULL) == lib.EE_NO_ERROR)

    def finish(self) -> NoReturn:
        self.leave("time", time.process_time() - (self.start or time.process_time()))


class TracedSession(Session):
    def __init__(self, job: dict[str, Any]) -> None:
        super().__init__(job)
        self.pieces: list[bytes] = []
        self.errors: list[bytes] = []
        self.lock = threading.RLock()
        self.fired, self.limit = 0, job["limit"]
        self.typed: list[int] = []  # in reverse
        self.reads_past_end = 0
        self.names_known = False
        self.complaints: list[str] = []
        self.add_router()
        self.environment.eval("(progn (watch rules) (watch facts))")
        threading.Thread(target=self.keep_in_touch, daemon=True).start()

    def send(self, *message: object) -> None:
        """The trace goes first. It also ends the process once the parent has gone."""
        with self.lock:
            count = len(self.pieces)
            trace = b"\0".join([*self.pieces[:count], b""])
            del self.pieces[:count]
            try:
                super().send("trace", trace)
                if message:
                    super().send(*message)
            except OSError:
                os._exit(1)

    def keep_in_touch(self) -> None:
        while True:
            time.sleep(0.2)
            self.send()

    def add_router(self) -> None:
        """CLIPS writes some forty pieces for a firing, and clipspy's Router class would triple their cost."""
        text_at, pieces, errors = ffi.string, self.pieces, self.errors

        def write(_env: object, name: object, piece: object, _context: object) -> None:
            if text_at(name) not in _OUTPUT:
                errors.append(text_at(piece))
                return
            pieces.append(text := text_at(piece))
            if text == b"\n" or text[:4] == b"FIRE":
                self.note(text)

        for verb, function in (("write", write), ("read", self.read), ("unread", self.unread)):
            ffi.def_extern(f"{verb}_function")(function)
        # Before each piece, CLIPS asks whether the router takes its logical name. ActivateRouter answers that
        # without a call of Python: it says whether a router has the name, so we make an idle one for each.
        query = ffi.cast(ffi.typeof(lib.query_function), ffi.addressof(lib, "ActivateRouter"))
        functions = (query, lib.write_function, lib.read_function, lib.unread_function)
        lib.AddRouter(self.env, b"stdout", 30, *functions, ffi.NULL, ffi.NULL)
        for name in {*_OUTPUT, *_ERRORS, b"stdin"} - {b"stdout"}:
            lib.AddRouter(self.env, name, -30, *[ffi.NULL] * 6)

    def note(self, piece: bytes) -> None:
        if piece == b"\n":
            if self.fired > self.limit:
                self.finish()
            if len(self.pieces) > _PIECES_PER_MESSAGE:
                self.send()
        elif _FIRE.fullmatch(piece):
            self.fired += 1
            if self.errors:
                self.check(True)

    def read(self, *_: object) -> int:
        if not self.typed:
            self.send("input")
            self.typed = list(reversed(pickle.load(sys.stdin.buffer)))
            self.reads_past_end = 0 if self.typed else self.reads_past_end + 1
        if self.reads_past_end > _MOST_READS_PAST_END:
            self.leave("failed", None, "the input has ended, but the program keeps asking for more")
        return self.typed.pop() if self.typed else -1

    def unread(self, _env: object, _name: object, byte: int, _context: object) -> int:
        self.typed += [byte] * (byte >= 0)
        return byte

    def take(self, kind: str, text: str) -> None:
        if kind != "construct" and not self.names_known:
            self.send("names", self.listed("defrule"), list(map(self.template, self.listed("deftemplate"))))
        self.names_known = kind != "construct"
        self.check(self.carry_out(kind, text))
        if (
            kind == "drive"
            and self.environment.eval("(and (get-watch-item rules) (get-watch-item facts))") != "TRUE"
        ):
            self.leave("failed", self.step, "the program turned off the watch that shows its firings")

    def check(self, done: bool) -> None:
        text = b"".join(self.errors).decode(errors="replace").strip()
        self.errors.clear()
        if not done or _HALTED.search(text):
            self.leave("failed", None if done else self.step, text)
        self.complaints = [*self.complaints, *re.findall(r"\[[A-Z]+\d+\] (?!WARNING).*", text)][:3]

    def listed(self, kind: str) -> list[str]:
        return list(map(str, self.environment.eval(f"(get-{kind}-list *)")))

    def template(self, name: str) -> tuple[str, dict[str, Fields | None] | None]:
        """Its slots with their defaults. To ask for a dynamic default would be to evaluate it."""
        template, value = lib.FindDeftemplate(self.env, name.encode()), ffi.new("CLIPSValue *")
        slots: dict[str, Fields | None] = {}
        for slot in _slot_names(template):
            slots[slot] = None
            if slot and lib.DeftemplateSlotDefaultP(template, slot.encode()) == lib.STATIC_DEFAULT:
                lib.DeftemplateSlotDefaultValue(template, slot.encode(), value)
                slots[slot] = _fields(value)
        return name.rpartition("::")[2], None if lib.ImpliedDeftemplate(template) else slots

    def finish(self) -> NoReturn:
        self.check(True)
        self.leave("end", pickle.dumps([*self.facts(), *self.instances()]), self.agenda(), self.complaints)

    def facts(self) -> Iterator[tuple[str, tuple[tuple[str | None, Fields], ...]]]:
        """Each one's relation and slots. clipspy's own Facts would look up both afresh for each."""
        value, fact, known = ffi.new("CLIPSValue *"), ffi.NULL, {}
        address = ffi.cast("intptr_t *", value)  # CLIPS keeps each value once, so each is read once
        while fact := lib.GetNextFact(self.env, fact):
            if (template := lib.FactDeftemplate(fact)) not in known:
                slots: Any = [(s, s.encode() if s else ffi.NULL, {}) for s in _slot_names(template)]
                known[template] = ffi.string(lib.DeftemplateName(template)).decode(), slots
            name, slots = known[template]
            contents = []
            for slot, key, seen in slots:
                lib.GetFactSlot(fact, key, value)
                if (content := seen.get(address[0])) is None:
                    content = seen[address[0]] = slot, _fields(value)
                if slot or content[1]:
                    contents.append(content)
            yield name, tuple(contents)

    def instances(self) -> Iterator[tuple[str, tuple[tuple[str | None, Fields], ...]]]:
        value, instance, known = ffi.new("CLIPSValue *"), ffi.NULL, {}
        while instance := lib.GetNextInstance(self.env, instance):
            if (defclass := lib.InstanceClass(instance)) not in known:
                lib.ClassSlots(defclass, value, True)
                known[defclass] = ffi.string(lib.DefclassName(defclass)).decode(), _fields(value)
            name, slots = known[defclass]
            contents = []
            for slot in slots:
                lib.DirectGetSlot(instance, str(slot).encode(), value)
                contents.append((str(slot), _fields(value)))
            yield f"[{ffi.string(lib.InstanceName(instance)).decode()}] of {name}", tuple(contents)

    def agenda(self) -> tuple[list[str], int]:
        """The top of the current module's agenda, and its length."""
        lines, count, builder = [], 0, lib.CreateStringBuilder(self.env, 0)
        activation = lib.GetNextActivation(self.env, ffi.NULL)
        while activation:
            if count < self.job["agenda_size"]:
                lib.SBReset(builder)
                lib.ActivationPPForm(activation, builder)
                lines.append(ffi.string(builder.contents).decode(errors="replace"))
            activation, count = lib.GetNextActivation(self.env, activation), count + 1
        return lines, count


def _slot_names(template: Any) -> Fields:
    if lib.ImpliedDeftemplate(template):
        return (None,)
    lib.DeftemplateSlotNames(template, value := ffi.new("CLIPSValue *"))
    return _fields(value)


def _fields(value: Any) -> Fields:
    kind = value.header.type
    if kind == _INTEGER:
        return (value.integerValue.contents,)
    if kind == _SYMBOL:
        return (ffi.string(value.lexemeValue.contents).decode(errors="replace"),)
    if kind == _FLOAT:
        number = value.floatValue.contents
        return (number if number % 1 > 0 else b"%r" % number + b".0" * (not isfinite(number)),)
    if kind == _MULTIFIELD:
        contents = value.multifieldValue.contents
        return tuple([_fields(contents + place)[0] for place in range(value.multifieldValue.length)])
    if kind == CLIPSType.FACT_ADDRESS:
        index = lib.FactIndex(value.factValue)
        return (b"<Fact-%d>" % index if index else "<Dummy Fact>",)
    if kind in (CLIPSType.STRING, CLIPSType.INSTANCE_NAME):
        return ((b'"%b"' if kind == CLIPSType.STRING else b"[%b]") % ffi.string(value.lexemeValue.contents),)
    if kind == CLIPSType.INSTANCE_ADDRESS:
        return (b"<Instance>",)
    return (f"<{CLIPSType(kind).name}>",)


if __name__ == "__main__":
    gc.disable()  # nothing here makes cycles, and the final facts would be scanned again and again
    with open(sys.argv[1], "rb") as file:
        given = pickle.load(file)
    (TracedSession if given["traced"] else Session)(given).run()
