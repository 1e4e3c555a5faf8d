"""What a recorded program shows at a stop."""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress

from stillframe.runtime.definitions import Definitions
from stillframe.runtime.description import Description
from stillframe.runtime.host import Host, Stack, Unable
from stillframe.runtime.packing import as_value
from stillframe.runtime.recording.heap import Shadow
from stillframe.runtime.recording.parts import Entries, Variables
from stillframe.runtime.recording.recorder import Recorder
from stillframe.runtime.snapshot import Parts, Snapshot
from stillframe.runtime.source import Source
from stillframe.runtime.stream import Stream
from stillframe.v1.place_pb2 import Place, Step


class Still(Snapshot):
    """The session has the frames and objects already. A variable that was not captured is lent a sketch."""

    def __init__(
        self, stream: Stream, host: Host, sources: Mapping[int, Source], definitions: Definitions, recorder: Recorder
    ) -> None:
        super().__init__(stream, host, sources, definitions)
        self._recorder = recorder
        self._lent: dict[tuple[Variables[Shadow], str], None] = {}
        self._captured_scopes: set[int] = set()

    def send_stacks(self, stacks: Sequence[Stack], ids: dict[Hashable, int]) -> dict[int, int]:
        self._recorder.keep_tracks({stack.key for stack in stacks})
        ids.clear()
        tops = {}
        for stack in stacks:
            id, frames = self._recorder.show(stack)
            if frames or stack.is_main:
                ids[stack.key], tops[id] = id, next(reversed(frames), 0)
            self._frames |= frames
        return tops

    def find(self, place: Place) -> Description:
        shadow = self._recorder.heap.find(place.object) if place.object else None
        return self._describe(shadow.value) if shadow else super().find(place)

    def index_of(self, place: Place, step: Step) -> int | None:
        shadow = self._recorder.heap.find(place.object) if step.HasField("key") else None
        if shadow and isinstance(shadow.items, Entries):
            with suppress(ValueError):
                return list(map(as_value, shadow.items.sent_keys)).index(step.key)
            raise Unable("that entry is gone.")
        return super().index_of(place, step)

    def look(self, place: Place, named: bool, start: int = 0, count: int = 0) -> Parts:
        if recorded := self._recorded(place):
            live = self.find(place).fields or {}
            return Parts(lent=[(name, self.describe(live[name])) for name in list(recorded.missing) if name in live])
        return super().look(place, named, start, count)

    def send_parts(self, place: Place, parts: Parts) -> None:
        with self._stream.lock:
            if recorded := self._recorded(place):
                for name, description in parts.lent:
                    self._stream.store(recorded.owner, name, self.send_value(description))
                    self._lent[recorded, name] = None
                return
            if place.HasField("scope"):
                self._captured_scopes.add(place.scope.id)
            super().send_parts(place, parts)

    def catch_up(self) -> None:
        self._recorder.catch_up()

    def close(self) -> None:
        with self._stream.lock:
            for variables, name in self._lent:
                variables.take_back(name)
            for scope in self._captured_scopes:
                self._stream.add().capture.place.scope.id = scope
            for sketch in self._objects:
                self._stream.destroy(sketch)
        self._recorder.withdraw()

    def _recorded(self, place: Place) -> Variables[Shadow] | None:
        owner = place.frame or place.scope.id
        return self._recorder.variables_of(owner) if owner else None
