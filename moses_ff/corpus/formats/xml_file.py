"""XML, read a part at a time, in the encoding that it declares."""

import re
from collections.abc import Iterator

from lxml import etree

from moses_ff.errors import InputError
from moses_ff.files import StrPath, error_at, open_input

Element = etree._Element
XML = "{http://www.w3.org/XML/1998/namespace}"

_WIDE_IN_ASCII = re.compile(rb"[^<]{0,3}<\?xml[^>]*encoding=.(utf-?(16|32))", re.IGNORECASE)
_POSITION = re.compile(r"\s*, line \d+, column \d+$")


def read_elements(path: StrPath, *names: str) -> Iterator[Element]:
    """Yield the elements with these names in any namespace, each emptied once it has been used."""
    with open_input(path) as stream:
        if wide := _WIDE_IN_ASCII.match(stream.read(200)):
            cause = f"it declares {wide[1].decode()}, but is not; correct that, probably to UTF-8"
            raise error_at(path, 1, cause)
    with open_input(path) as stream:
        events = etree.iterparse(
            stream,
            tag=[f"{{*}}{name}" for name in names],
            resolve_entities=False,
            remove_comments=True,
            remove_pis=True,
        )
        try:
            for _, element in events:
                _refuse_entities(path, element)
                yield element
                element.clear()
        except etree.XMLSyntaxError as error:
            cause = f"not well-formed XML: {_POSITION.sub('', error.msg)}"
            raise error_at(path, error.lineno or 1, cause) from None


def _refuse_entities(path: StrPath, element: Element) -> None:
    # A declared entity can expand without limit, or name another file.
    for entity in element.iter(etree.Entity):
        raise error_in(path, element, f"only XML's own entities are allowed, not {entity.text}")


def tag_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def line_of(element: Element) -> int:
    return element.sourceline or 1


def inherited(element: Element, attribute: str) -> str | None:
    """The value on the element, or on the nearest one around it."""
    values = (each.get(attribute) for each in (element, *element.iterancestors()))
    return next(filter(None, values), None)


def error_in(path: StrPath, element: Element, cause: str) -> InputError:
    return error_at(path, line_of(element), cause)
