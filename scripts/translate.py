"""defrule translate"""

import os

import click

from . import options


@click.command("translate")
@click.argument("files", metavar="FILE.clp...", nargs=-1, required=True, type=options.FILE)
@click.option(
    "--to",
    "language",
    type=click.Choice(["python", "clips"], case_sensitive=False),
    default="python",
    show_default=True,
    help="A Python module, or CLIPS laid out afresh.",
)
@options.takes_encoding
def command(files: tuple[str, ...], language: str) -> None:
    """Print CLIPS files as a Python module, or as one tidy CLIPS file.

    What cannot be translated is listed, with its lines. Check a translation with `defrule compare`.

    \b
    Example:
      defrule translate family.clp --to python > family.py
      defrule compare family.py --against family.clp
    """
    from defrule.programs.translation import translate_files

    text = translate_files(files, language, f"Translated from {', '.join(map(os.path.basename, files))}.")
    click.echo(text.encode(), nl=False)  # source files are UTF-8, whatever the console is
