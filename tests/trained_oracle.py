"""The trained method's scores, slowly, from a model's file and docs/trained-vectors.md."""

import struct
from itertools import combinations

import numpy as np

from moses_ff.models.model_file import open_model


class TrainedModel:
    def __init__(self, path):
        self.file = open_model(path)
        rows = self.matrix("spellings/vectors", self.number("embedding"))
        self.spellings = dict(zip(self.lines("spellings"), rows, strict=True))
        self.ids = {word: i for i, word in enumerate(self.lines("words"))}
        pairs = np.frombuffer(self.file.section("pairs"), "<u4").reshape(-1, 2).tolist()
        self.pairs = {tuple(pair): i for i, pair in enumerate(pairs)}
        self.targets = self.matrix("targets", self.number("dimension"))
        self.pair_vectors = self.matrix("pairs/vectors", self.number("dimension"))
        self.neighbours = np.split(self.matrix("neighbours", self.number("gap_dimension")), 2)

    def number(self, name):
        return struct.unpack("<I", self.file.section(name))[0]

    def lines(self, name):
        return self.file.section(name).decode().split("\n")[:-1]

    def matrix(self, name, columns):
        return np.frombuffer(self.file.section(name), "<f4").reshape(-1, columns).astype(float)

    def layer(self, name, inputs):
        weights = np.frombuffer(self.file.section(name), "<f4").reshape(1 + len(inputs), -1)
        return np.append(1, inputs) @ weights

    def embedded(self, word):
        parts = [f"{word[:n]} " for n in (1, 2, 4) if n < len(word)]
        parts += [f" {word[-n:]}" for n in (1, 2, 3, 5) if n < len(word)]
        nothing = np.zeros(self.number("embedding"))
        return sum(self.spellings.get(part, nothing) for part in [word, *parts])

    def lstm(self, number, inputs):
        state = cell = np.zeros(self.number("width"))
        for each in inputs:
            gates = np.split(self.layer(f"lstm{number}", np.append(each, state)), 4)
            opens, keeps, _, shows = (1 / (1 + np.exp(-2 * gate)) for gate in gates)
            cell = keeps * cell + opens * np.tanh(gates[2])
            state = shows * np.tanh(cell)
            yield state

    def states(self, sentence):
        rows = list(map(self.embedded, ["<s>", *sentence.split(), "</s>"]))
        for layer in range(self.number("layers")):
            backward = list(self.lstm(2 * layer + 1, rows[::-1]))[::-1]
            rows = np.hstack([list(self.lstm(2 * layer, rows)), backward])
        return rows

    def span(self, states, first, last):
        size = self.number("span_width")
        ends = self.layer("ends", states[first])[:size] + self.layer("ends", states[last])[size:]
        return np.maximum(ends + self.matrix("widths", size)[min(last - first, 19)], 0)

    def pair_vector(self, source, target):
        number = self.pairs.get((self.ids.get(source), self.ids.get(target)))
        if number is None:
            return 0 * self.targets[0]
        own = self.pair_vectors[number] if number < len(self.pair_vectors) else 0
        return self.targets[self.ids[target]] + own

    def scores(self, states, node):
        """Words, gaps and order, of one rule in a derivation."""
        words = gaps = order = 0
        if node.label == "S" or node.table < 0:
            return words, gaps, order
        covered, places, at = [], [], node.span[0]
        children = iter(node.children)
        for i, symbol in enumerate(node.source):
            linked = [j for k, j in node.links if k == i]
            if symbol == "[X][X]":
                end = next(children).span[1]
                filler = self.layer("filler", self.span(states, at, end - 1))
                for table, j in zip(self.neighbours, (linked[0] - 1, linked[0] + 1), strict=True):
                    if 0 <= j < len(node.target) and node.target[j] != "[X][X]":
                        gaps += filler @ table[min(self.ids[node.target[j]], len(table) - 1)]
            else:
                end = at + 1
                for target in translations_of(node, i):
                    words += self.layer("word", states[at]) @ self.pair_vector(symbol, target)
            covered.append(range(at, end))
            places.append((min(linked) + max(linked)) if linked else np.nan)
            at = end
        for a, b in combinations(range(len(places)), 2):
            for first in covered[a] if places[a] > places[b] else ():
                for last in (last for last in covered[b] if last - first < 20):
                    order += self.layer("swap", self.span(states, first, last))[0] / (last - first)
        return words, gaps, order

    def phrase_scores(self, sentence, phrases):
        """All five, of a phrase-based translation: rules without gaps, in the target's order."""
        states, places, words = self.states(sentence), {}, [("<s>", 0)]
        total = np.sum([self.scores(states, phrase) for phrase in phrases], axis=0)
        for number, phrase in enumerate(phrases):
            places |= dict.fromkeys(range(*phrase.span), number)
            words += words_with_sources(phrase)
        for first, last in combinations(sorted(places), 2):
            if places[first] > places[last] and last - first < 20:
                total[2] += self.layer("swap", self.span(states, first, last))[0] / (last - first)
        context = self.context_scores(states, [*words, ("</s>", len(states) - 1)], first=1)
        return [*total, *np.sum(list(context), axis=0)]

    def context_scores(self, states, words, first=0):
        """For each of `words` from `first` on, its score and its jump's. Each is a word with the
        position of its source word."""
        split = self.number("context/context_width")
        width = split + self.number("context/jump_width")
        *vectors, unknown, absent = self.matrix(
            "context/vectors", self.number("context/target_embedding")
        )
        known = dict(zip(self.lines("context/words"), vectors, strict=True))
        roles = [self.layer("context/roles", known.get(word, unknown)) for word, _ in words]
        cut = self.layer("context/roles", absent)
        places = [self.layer("context/positions", states[source]) for _, source in words]
        for j in range(first, len(words)):
            past = sum(
                (roles[j - 1 - k] if k < j else cut)[k * width : (k + 1) * width] for k in range(3)
            )
            past = past + (
                places[j - 1][width:] if j else self.matrix("context/no_source", width)[0]
            )
            distance = np.clip(words[j][1] - words[j - 1][1], -8, 8) + 8 if j else -1
            here = places[j][:width] + self.matrix("context/jumps", width)[distance]
            word = np.maximum(past + here, 0)[:split] @ roles[j][3 * width : -1] + roles[j][-1]
            yield word, (np.maximum(past, 0) @ np.append([0] * split, here[split:]) if j else 0)


def with_sources(parts, lone_source=None):
    """From words with the sorted positions that they are linked to, each with its source word."""
    sources = [linked[(len(linked) - 1) // 2] if linked else None for _, linked in parts]
    for j in range(len(parts)):
        nearest = (source for source in [*sources[j:], *sources[:j][::-1]] if source is not None)
        yield parts[j][0], next(nearest, lone_source)


def words_with_sources(node):
    """Of a derivation."""
    positions, parts = node.source_positions(), []
    for j, part in enumerate(node.target_parts()):
        if part in ("<s>", "</s>"):
            parts.append((part, [node.span[1] - 1 if part == "</s>" else 0]))
        elif isinstance(part, str):
            parts.append((part, sorted(positions[i] for i, k in node.links if k == j)))
        else:
            parts += [(word, [source]) for word, source in words_with_sources(part)]
    return list(with_sources(parts, node.span[0]))


def translations_of(node, position):
    """A target word without links goes with the first source of the next one that has any."""
    own = [node.target[j] for i, j in node.links if i == position]
    for j, word in enumerate(node.target):
        later = sorted((k, i) for i, k in node.links if k >= j)
        if later and later[0][0] > j and later[0][1] == position:
            own.append(word)
    return own or [""]
