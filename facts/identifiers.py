"""Telling features from columns that only name the rows, which any learner would learn by heart."""

import re
from enum import Enum

import numpy as np

from defrule.model.errors import LoadError

from . import numerals
from .kinds import Converter
from .table import Column

FEWEST_ROWS_TO_TELL = 5  # in fewer, any column may differ throughout, or count up
MOST_CATEGORIES = 20


class Verdict(Enum):
    FEATURE = "a feature"
    CATEGORY = "a feature whose numbers are names"
    IDENTIFIER = "an identifier"
    UNIQUE_WORDS = "names or free text"
    DATES = "dates"
    SET_ASIDE = "the file marks it as no feature"


# These match a heading's words, in lower case with a space between them.
_THING = (
    "row|record|case|instance|example|sample|obs|observation|item|entry|serial|subject|participant|respondent"
    "|person|patient|student|customer|client|user|employee|passenger|applicant|account|transaction|ticket"
)
_NUMBER = "no|nr|num|number"
_ROW_NAMES = re.compile(rf"id|#|№|idx|unnamed \d+( \d+)?|row ?(names?|id|{_NUMBER})")
_ID = re.compile(
    rf"(.* )?(id|uuid|guid|identifier)( .*)?|[cprstu]id|({_THING})id"
    rf"|.*\b({_THING}|code|roll|sl?|sr) ?({_NUMBER})"
)
_NAME = re.compile(r"(.* )?((sur|first|last|full|user|file)?name|e ?mail)")
_ENDS_IN_ID = (
    r"\w*(ac|lip|hum|val|sol|liqu|flu|rap|[ao]|gr|br|cov)id|[bkm]id"  # words such as acid, unlike orderid
)
_SERIAL = re.compile(rf"(?!({_ENDS_IN_ID})$)\w+id|(?!.* of )(\w+ ){{0,2}}({_NUMBER}|code|key)|{_THING}")
_DATED = re.compile(r"(.* )?(date|datetime|timestamp)( of .*)?")
_COUNTER = re.compile(r"index|day|level 0")
_MEASUREMENT = re.compile(
    r"(.* )?(age|years?|months?|weeks?|days|hours?|minutes?|seconds?|time|dose|temp|temperature|size|length"
    r"|width|height|depth|weight|distance|speed|level|score|rating|count|amount|quantity|price|income|salary"
    r"|experience|of|[xyz] \d+|[xyz]1)( .*)?"
)

_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[^\W\dA-Z_]+\d*|\d+|[#№]")
_NUMBERED = re.compile(r"[^\W\d]+[ #-]?\d+")  # D14
_FRACTION = re.compile(r"-?\d+[.,]\d*[1-9]\d*")
_CODE = re.compile(r"[A-Z].*\d")  # PC 17599
_QUANTITY = re.compile(r"-?[\d.,]+ ?[^\W\d][^\d\s]{0,5}|-?[\d.,]+ ?°[CF]?")  # 170 cm

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"[0-3]?\d(st|nd|rd|th)?"
_YEAR = r"(1[6-9]|20)\d\d"
_DATE = re.compile(
    rf"((mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?({_YEAR}[-/.年] ?[01]?\d[-/.月] ?{_DAY}日?"
    rf"|{_DAY}[-/.] ?{_DAY}[-/.] ?({_YEAR}|\d\d)|{_YEAR}[-/](0\d|1[012])|[01]?\d/{_YEAR}"
    rf"|{_YEAR}[- ]?({_MONTH}|q[1-4])"
    rf"|{_DAY}\.?[- /]?{_MONTH}([-, /]*({_YEAR}|\d\d))?|{_MONTH}[- ]({_DAY}(,? {_YEAR})?|{_YEAR}|\d\d))"
    r"((T|,? )\d\d?:\d\d.*)?",
    re.IGNORECASE,
)


def judge(column: Column, convert: Converter, alone: bool = False) -> Verdict:
    """The only column left to learn from is `alone`, and has the benefit of the doubt."""
    sheet, heading = convert.sheet, _heading(column)
    if sheet.roles.get(column.name) == "aside":
        return Verdict.SET_ASIDE
    if _ROW_NAMES.fullmatch(heading):
        return Verdict.IDENTIFIER
    if sheet.declared.get(column.name) == "date" or _share(_DATE, column) > 0.8:
        return Verdict.DATES
    holds_numbers = convert.holds_numbers(column)
    if _ID.fullmatch(heading) and not _has_fractions(column):
        distinct, filled = _variety(column)
        return Verdict.IDENTIFIER if distinct > min(filled / 2, MOST_CATEGORIES) else Verdict.CATEGORY
    if holds_numbers and not (_share(_CODE, column) > 0.15 and _is_varied(column)):
        is_measured = alone or numerals.unit("".join(column.levels[:9]))
        return Verdict.FEATURE if is_measured else _judge_numbers(convert.numeric(column), convert)
    return _judge_words(column, sheet.file, alone)


def is_plainly_an_id(column: Column) -> bool:
    heading = _heading(column)
    return bool(_ROW_NAMES.fullmatch(heading) or (_ID.fullmatch(heading) and all_differ(column)))


def all_differ(column: Column) -> bool:
    return _variety(column)[0] == len(column)


def makes_no_classes(column: Column) -> bool:
    """Whether a column of words holds dates, names or remarks."""
    distinct, filled = _variety(column)
    is_numbered = distinct == filled >= FEWEST_ROWS_TO_TELL and _share(_NUMBERED, column) == 1
    return is_numbered or distinct > max(filled / 2, MOST_CATEGORIES) or _share(_DATE, column) > 0.8


def _judge_numbers(column: Column, convert: Converter) -> Verdict:
    heading, numbers = _heading(column), column.data[~column.missing]
    if _DATED.fullmatch(heading) and len(numbers) and numbers.min() > 10_000:  # 20210115, or Excel's 44211
        return Verdict.DATES
    if len(numbers) < 3 or _has_fractions(column):
        return Verdict.FEATURE
    is_first = column.name == convert.sheet.columns[0].name
    is_dense = np.ptp(numbers) < 1.25 * len(column) and all_differ(column)  # a few rows may have been dropped
    rises = len(column) >= FEWEST_ROWS_TO_TELL and (np.diff(numbers) > 0).all()
    is_serial = _SERIAL.fullmatch(heading)
    if is_dense and (is_serial or _COUNTER.fullmatch(heading)):
        return Verdict.IDENTIFIER
    if is_first and heading == "index" and all_differ(column):  # as pandas writes it
        return Verdict.IDENTIFIER
    if is_serial and _is_varied(column):
        doubt = "is headed like an identifier, and its numbers hardly repeat"
    elif _MEASUREMENT.fullmatch(heading) or column.name in ("x", "y"):  # R calls its row numbers X
        return Verdict.FEATURE
    elif is_dense and ((is_first and rises) or len(column) >= MOST_CATEGORIES):
        doubt = f"counts from {numbers.min():.0f} to {numbers.max():.0f}"
    else:
        return Verdict.FEATURE
    raise LoadError(
        f"{convert.sheet.file}: column {column.name!r} {doubt}. "
        "Give it to --id or --ignore if it names the rows, or to --numeric if it measures something"
    )


def _judge_words(column: Column, file: str, alone: bool) -> Verdict:
    distinct, filled = _variety(column)
    heading = _heading(column)
    if _NAME.fullmatch(heading) and distinct > min(filled * 0.7, MOST_CATEGORIES):
        return Verdict.IDENTIFIER
    if distinct == filled > 2 and _share(_NUMBERED, column) == 1:
        return Verdict.IDENTIFIER
    if not _is_varied(column) or (alone and distinct <= MOST_CATEGORIES):
        return Verdict.FEATURE
    if _share(_QUANTITY, column) > 0.8:
        raise LoadError(
            f"{file}: column {column.name!r} holds numbers with a unit, such as {column.levels[0]!r}. "
            "Move the unit to the header, or give the column to --ignore or --nominal"
        )
    return Verdict.UNIQUE_WORDS


def _heading(column: Column) -> str:
    return " ".join(_WORD.findall(column.name)).lower()


def _variety(column: Column) -> tuple[int, int]:
    """How many distinct values there are, in how many filled cells."""
    filled = column.data[~column.missing]
    return len(np.unique(filled, return_counts=True)[1]), len(filled)


def _is_varied(column: Column) -> bool:
    distinct, filled = _variety(column)
    return filled >= FEWEST_ROWS_TO_TELL and distinct > min(filled * 0.85, max(filled / 2, MOST_CATEGORIES))


def _has_fractions(column: Column) -> bool:
    if column.is_numeric:
        return bool((np.abs(np.modf(column.data)[0]) > 0).any())
    return _share(_FRACTION, column) > 0.5


def _share(pattern: re.Pattern[str], column: Column) -> float:
    """Of the first distinct values, the share that match."""
    sample = column.levels[:200]
    return sum(len(level) < 60 and bool(pattern.fullmatch(level)) for level in sample) / max(len(sample), 1)
