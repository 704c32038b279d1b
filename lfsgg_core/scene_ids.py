"""SceneIds: a list of ids that stays small for millions of scenes."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, overload

ABSENT = -1


class SceneIds(Sequence[str]):
    """Ids end to end in one buffer: 25 bytes each besides the text, where a dict takes 130."""

    def __init__(self, ids: Iterable[str] = ()) -> None:
        self._text, self._starts = bytearray(), array("Q", [0])
        # An open-addressing hash table of positions, which `find` brings up to date.
        self._slots, self._indexed = array("i", [ABSENT]), 0
        self.extend(ids)

    def append(self, scene_id: str) -> None:
        self._text += scene_id.encode(errors="surrogatepass")  # file names can hold surrogates
        self._starts.append(len(self._text))

    def extend(self, ids: Iterable[str]) -> None:
        for scene_id in ids:
            self.append(scene_id)

    def find(self, scene_id: str) -> int:
        """The id's position, or ABSENT. Not for several threads at once."""
        count = len(self)
        if 2 * count > len(self._slots):
            self._slots, self._indexed = array("i", [ABSENT]) * (2 << count.bit_length()), 0
        for position in range(self._indexed, count):
            self._slots[self._slot(self._at(position))] = position
        self._indexed = count
        return self._slots[self._slot(scene_id)]

    def _slot(self, scene_id: str) -> int:
        slot = hash(scene_id) % len(self._slots)
        while (position := self._slots[slot]) != ABSENT and self._at(position) != scene_id:
            slot = (slot + 1) % len(self._slots)
        return slot

    def _at(self, position: int) -> str:
        text = self._text[self._starts[position] : self._starts[position + 1]]
        return text.decode(errors="surrogatepass")

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __iter__(self) -> Iterator[str]:
        return map(self._at, range(len(self)))

    @overload
    def __getitem__(self, key: int) -> str: ...
    @overload
    def __getitem__(self, key: slice) -> list[str]: ...
    def __getitem__(self, key: int | slice) -> str | list[str]:
        chosen = range(len(self))[key]
        return list(map(self._at, chosen)) if isinstance(chosen, range) else self._at(chosen)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, SceneIds):
            return (self._starts, self._text) == (other._starts, other._text)
        return isinstance(other, list | tuple) and list(self) == list(other)

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        return repr(list(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return SceneIds, (list(self),)  # another process hashes differently
