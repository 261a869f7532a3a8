"""The catalogue as one model's lists read it: titles, hidden items, and attributes."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from cachetools import LRUCache
from pydantic_core import to_json

from situ.data.arrays import Flags, Floats, Ints
from situ.data.items import Item
from situ.data.vocabulary import UNKNOWN, Vocabulary
from situ.errors import InvalidInput
from situ.model.attribute_index import AttributeIndex, grown
from situ.model.cold_items import ColdItems, StandIns
from situ.model.filters import Filter, FilterClause
from situ.model.recommendation import Recommendation

_CACHED_CLAUSES = 128
_VALUES_COMPARED = 16
_ITEMS_PER_LOCK = 50

# One for all catalogues, since a lock of its own would keep a catalogue from being sent to workers.
_lock = threading.RLock()


class Catalogue:
    """Items keep the model's numbers, and those added since training come after.

    It changes in place, at a cost in proportion to the change, while lists are being made. So a
    list takes `len(catalogue)` once, as its `size`, and never sees an item that is added later.
    """

    def __init__(self, items: Vocabulary, cold_items: ColdItems) -> None:
        self.titles: dict[str, str] = {}
        self._trained = items
        self._cold_items = cold_items
        self._added: dict[str, int] = {}
        self._names = list(items.names)
        self._shown = np.ones(len(items), bool)
        self._stand_ins = cold_items.stand_ins
        self._attributes: defaultdict[str, AttributeIndex] = defaultdict(AttributeIndex)
        self._matches: LRUCache[tuple[str, bytes], tuple[int, Flags]] = LRUCache(_CACHED_CLAUSES)

    def __len__(self) -> int:
        return len(self._names)

    def update(self, entries: Sequence[Item]) -> None:
        """Add items, or replace all that is known of them."""
        for start in range(0, len(entries), _ITEMS_PER_LOCK):
            with _lock:
                for entry in entries[start : start + _ITEMS_PER_LOCK]:
                    self._put(entry)

    def _put(self, entry: Item) -> None:
        attributes, index = entry.attributes or {}, self.find(entry.item)
        is_new = index == UNKNOWN
        if is_new:
            index = len(self._names)
        self._shown = grown(self._shown, index + 1)
        self._shown[index] = not entry.hidden
        self.titles.pop(entry.item, None)
        if entry.title:
            self.titles[entry.item] = entry.title
        for name in {*self._attributes, *attributes}:
            values = attributes.get(name, [])
            self._attributes[name].set(index, values if isinstance(values, list) else [values])
        if index >= len(self._trained):
            row = index - self._cold_items.n_warm
            self._stand_ins = StandIns(*(grown(table, row + 1) for table in self._stand_ins))
            found = self._cold_items.stand_ins_for(attributes)
            self._stand_ins.items[row], self._stand_ins.shares[row] = found
        if is_new:  # Last, so that a list that sees the item sees all of it.
            self._names.append(entry.item)
            self._added[entry.item] = index

    def find(self, item: str) -> int:
        index = self._trained.find(item)
        return self._added.get(item, UNKNOWN) if index == UNKNOWN else index

    def indices(self, items: Iterable[str], size: int) -> Ints:
        """The numbers of those among some items that the catalogue has."""
        found = np.fromiter(map(self.find, items), np.int32)
        return found.compress((found != UNKNOWN) & (found < size))

    def recommendations(self, indices: Ints, scores: Floats) -> list[Recommendation]:
        """Some items by name, each with its title and its entry in the scores of all."""
        names, title = self._names, self.titles.get
        return [Recommendation(names[k], scores.item(k), title(names[k])) for k in indices.tolist()]

    def shown(self, size: int) -> Flags:
        """Per item, whether it is not hidden."""
        return self._shown[:size].copy()

    def stand_ins(self, size: int) -> StandIns:
        """Those of the cold items, whose numbers start at the model's `data.n_items`."""
        n_cold = size - self._cold_items.n_warm
        return StandIns(self._stand_ins.items[:n_cold], self._stand_ins.shares[:n_cold])

    def attribute(self, name: str, field: str) -> AttributeIndex:
        """An attribute that some item has. `field` is the part of the request that names it."""
        if attribute := self._attributes.get(name):
            return attribute
        with _lock:
            known = ", ".join(sorted(n for n, index in self._attributes.items() if index))
        raise InvalidInput(
            f"No item has the attribute {name!r}; the known ones are: {known or 'none'}.",
            f"{field}.{name}",
        )

    def passing(self, clauses: Filter, among: Flags, field: str) -> Flags:
        """Per item, whether it is among some and passes a filter."""
        for name, clause in clauses.items():
            among = among & self._matching(name, clause, len(among), field)
        return among

    def holding(self, attribute: AttributeIndex, codes: Iterable[int], size: int) -> Flags:
        """Per item, whether it has any of an attribute's values."""
        with _lock:
            return attribute.holding(codes, size)

    def shared_attributes(self, item: int, size: int) -> Floats:
        """Per item, from 0 to 1, how many of one item's values it shares. Rare ones count most."""
        shared, total = np.zeros(size, np.float32), 0.0
        with _lock:
            for attribute in self._attributes.values():
                for holders, is_name in attribute.sharing(item, _VALUES_COMPARED, size):
                    if (count := np.count_nonzero(holders)) > 1:
                        # Squared as in a tf-idf cosine, but a like price says less than a brand.
                        idf = float(np.log1p(size / count))
                        rarity = idf**2 if is_name else idf / 3
                        shared += holders * np.float32(rarity)
                        total += rarity
        return shared / np.float32(total or 1)

    def _matching(self, name: str, clause: FilterClause, size: int, field: str) -> Flags:
        attribute, key = self.attribute(name, field), (name, to_json(clause))
        with _lock:
            changes, found = self._matches.get(key, (None, None))
            if found is None or changes != attribute.changes or len(found) != size:
                found = attribute.matching(clause, size)
                self._matches[key] = (attribute.changes, found)
            return found
