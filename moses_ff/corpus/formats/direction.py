"""Which of a file's languages is the source, and which the target."""

from collections import Counter
from collections.abc import Sequence

from moses_ff.corpus.formats.pairs import Languages, Pairs, Place
from moses_ff.corpus.languages import base_language, script_of
from moses_ff.errors import InputError
from moses_ff.files import StrPath

Unit = tuple[Place, dict[str, str]]  # a segment's text, by the code of its language


class MissingLanguage(InputError):
    """The file is not in the languages that were asked for."""


def is_reversed(path: StrPath, declared: Languages, wanted: Languages) -> bool:
    """Whether a file of two sides, whose languages may be unknown, runs the other way."""

    def agreement(languages: Languages) -> int:
        known = [codes for codes in zip(languages, wanted, strict=True) if all(codes)]
        if any(base_language(ours) != base_language(theirs) for ours, theirs in known):
            return -1
        return sum(1 + (ours == theirs) for ours, theirs in known)

    forward, backward = agreement(declared), agreement(declared[::-1])
    if max(forward, backward) < 0:
        held, asked = (" and ".join(filter(None, codes)) for codes in (declared, wanted))
        raise MissingLanguage(f"{path} holds {held}, not {asked}")
    return backward > forward


def as_wanted(path: StrPath, pairs: Pairs, wanted: Languages) -> Pairs:
    return pairs.reversed() if is_reversed(path, pairs.languages, wanted) else pairs


def choose_languages(
    path: StrPath, codes: Sequence[str], wanted: Languages, usual_source: str | None
) -> tuple[str, str]:
    """Two of `codes`, or of their base languages, filling in those that leave no doubt."""
    languages = list(dict.fromkeys(map(base_language, codes)))
    contents = f"{path} holds {', '.join(codes)}"

    def resolve(asked: str | None, other: str | None, side: str) -> str:
        if asked and asked in codes:
            return asked
        if asked and base_language(asked) not in languages:
            raise MissingLanguage(f"{contents}, but no {asked}")
        rest = [code for code in languages if code != base_language(other)]
        rest = rest or [code for code in codes if code != other]  # one language, in two regions
        if chosen := base_language(asked) or (rest[0] if len(rest) == 1 else None):
            return chosen
        raise InputError(f"{contents}; say which is the {side} language, with --{side}-language")

    source, target = wanted
    usual = base_language(usual_source)
    if not source and usual in languages and usual != base_language(target):
        source = usual_source
    source = resolve(source, target, "source")
    target = resolve(target, source, "target")
    if source == target:
        raise InputError(f"{contents}; the source and the target cannot both be {source}")
    return source, target


def pairs_of_units(
    path: StrPath, units: Sequence[Unit], wanted: Languages, usual_source: str | None
) -> Pairs:
    """The units that have both languages."""
    codes = list(dict.fromkeys(code for _, texts in units for code in texts))
    if not codes:
        raise InputError(f"{path} has no translation units")
    source, target = choose_languages(path, codes, wanted, usual_source)
    sources, targets = _codes_for(source, target, codes), _codes_for(target, source, codes)
    if not wanted[0]:
        sources += _stand_ins(source, [code for code in codes if code not in targets], units)
    entries = []
    for place, texts in units:
        left, right = (
            next((texts[code] for code in side if code in texts), "") for side in (sources, targets)
        )
        if left and right:
            entries.append((place, left, right))
    skipped = Counter({f"without {source} or {target}": len(units) - len(entries)})
    return Pairs.of(entries, (source, target), skipped=skipped)


def _codes_for(language: str, other: str, codes: Sequence[str]) -> list[str]:
    """`en` stands for every region, and `en-gb` for that one."""
    return [language, *(c for c in codes if c.startswith(f"{language}-") and c != other)]


def _stand_ins(source: str, codes: Sequence[str], units: Sequence[Unit]) -> list[str]:
    """Memories mix regions that were typed alike, but not those that they translate apart."""
    return [
        code
        for code in codes
        if code != source
        and base_language(code) == base_language(source)
        and script_of(code) == script_of(source)
        and not any(code in texts and source in texts for _, texts in units)
    ]
