"""The event stream under watch, history, compare and profile. An event that nobody hears costs nothing."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .elements import Element
    from .journal import Activation


class Listener:
    """Override the events that you want, and pass an instance to `engine.listen`.

    A listener only listens: while a change is being matched, the engine refuses any other.
    """

    def asserted(self, element: Element, changed: Collection[int] | None = None) -> None:
        """`changed` holds the positions of the slots that differ, if this is half of a CLIPS `modify`."""

    def retracted(self, element: Element, changed: Collection[int] | None = None) -> None: ...

    def made(self, instance: Any) -> None:
        """An instance of a CLIPS class. Its slots have yet to be set."""

    def unmade(self, instance: Any) -> None: ...

    def slot_set(self, instance: Any, slot: Any, value: object) -> None: ...

    def recorded(self, added: bool, version: Element) -> None:
        """The history has noted that a version of an instance came or went."""

    def activated(self, activation: Activation) -> None: ...

    def deactivated(self, activation: Activation) -> None:
        """It left the agenda without firing."""

    def fired(self, activation: Activation, count: int) -> None:
        """Its action is about to run. `count` starts from 1 in each run."""

    def finished(self, activation: Activation) -> None:
        """Its action has ended, well or badly, and its changes have been matched."""

    def printed(self, text: str) -> None: ...

    def focused(self, module: str, previous: str | None) -> None: ...

    def unfocused(self, module: str, following: str | None) -> None: ...

    def emptied(self) -> None:
        """A reset has removed every fact and activation, and is about to assert the initial ones."""


class Events:
    """For each event, the methods that hear it. The kernel holds these very lists."""

    def __init__(self) -> None:
        self.asserted: list[Callable[..., None]] = []
        self.retracted: list[Callable[..., None]] = []
        self.made: list[Callable[..., None]] = []
        self.unmade: list[Callable[..., None]] = []
        self.slot_set: list[Callable[..., None]] = []
        self.recorded: list[Callable[..., None]] = []
        self.activated: list[Callable[..., None]] = []
        self.deactivated: list[Callable[..., None]] = []
        self.fired: list[Callable[..., None]] = []
        self.finished: list[Callable[..., None]] = []
        self.printed: list[Callable[..., None]] = []
        self.focused: list[Callable[..., None]] = []
        self.unfocused: list[Callable[..., None]] = []
        self.emptied: list[Callable[..., None]] = []

    def add(self, listener: Listener) -> None:
        for event, hearers in vars(self).items():
            method = getattr(listener, event)
            if getattr(method, "__func__", None) is not getattr(Listener, event):
                hearers.append(method)

    def remove(self, listener: Listener) -> None:
        for event, hearers in vars(self).items():
            if (method := getattr(listener, event)) in hearers:
                hearers.remove(method)
