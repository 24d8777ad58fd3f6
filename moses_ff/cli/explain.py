"""`moses-ff explain`."""

from pathlib import Path

import click

from moses_ff.cli import options
from moses_ff.errors import InputError
from moses_ff.files import PIPE, is_pipe, require_output, write_lines
from moses_ff.system.explain import explain
from moses_ff.system.explaining.as_html import as_html
from moses_ff.system.explaining.as_text import as_text
from moses_ff.system.layout import own_files
from moses_ff.system.system import System


@click.command("explain")
@options.system
@click.argument("words", metavar="SENTENCE", nargs=-1, required=True)
@click.option("--html", type=options.FILE, help="Also write a self-contained page.")
def command(system: Path, words: tuple[str, ...], html: Path | None) -> None:
    """Show the rules behind a translation, and what the semantic feature made of them."""
    sentence = " ".join(words)
    try:
        sentence.encode()
    except UnicodeError:
        raise InputError("the sentence is not UTF-8 text") from None
    if html:
        require_output(html, own_files(system))
    explanation = explain(System(system), sentence)
    if html:
        write_lines(html, [as_html(explanation)])
    if not (html and is_pipe(html)):
        write_lines(PIPE, [as_text(explanation)])
