# ruff: noqa: E501
"""Weka as an oracle: its answers on the bundled data are pinned, and it is run too."""

import re
import subprocess
from pathlib import Path

import pytest

from defrule.facts.datasets import load_dataset
from defrule.facts.reading import read_table
from defrule.rules.evaluation import cross_validate
from defrule.rules.evaluation.baseline import Baseline
from defrule.rules.id3 import ID3
from defrule.rules.one_r import OneR
from defrule.rules.prism import Prism
from defrule.rules.scores import score
from tests.rules.tables import texts

JAR = Path("/usr/share/java/weka.jar")
EXAMPLES = Path("/usr/share/doc/weka/examples")

LEARNERS = {"trees.Id3": ID3(), "rules.Prism": Prism(), "rules.OneR": OneR()}
FILES = {
    "weather": "weather.nominal",
    "weather-numeric": "weather.numeric",
    "contact-lenses": "contact-lenses",
}

# From Weka 3.6.14.
PINNED = {
    ("trees.Id3", "weather"): [
        "outlook = sunny and humidity = high -> no",
        "outlook = sunny and humidity = normal -> yes",
        "outlook = overcast -> yes",
        "outlook = rainy and windy = TRUE -> no",
        "outlook = rainy and windy = FALSE -> yes",
    ],
    ("trees.Id3", "contact-lenses"): [
        "tear-prod-rate = reduced -> none",
        "tear-prod-rate = normal and astigmatism = no and age = young -> soft",
        "tear-prod-rate = normal and astigmatism = no and age = pre-presbyopic -> soft",
        "tear-prod-rate = normal and astigmatism = no and age = presbyopic and spectacle-prescrip = myope -> none",
        "tear-prod-rate = normal and astigmatism = no and age = presbyopic and spectacle-prescrip = hypermetrope -> soft",
        "tear-prod-rate = normal and astigmatism = yes and spectacle-prescrip = myope -> hard",
        "tear-prod-rate = normal and astigmatism = yes and spectacle-prescrip = hypermetrope and age = young -> hard",
        "tear-prod-rate = normal and astigmatism = yes and spectacle-prescrip = hypermetrope and age = pre-presbyopic -> none",
        "tear-prod-rate = normal and astigmatism = yes and spectacle-prescrip = hypermetrope and age = presbyopic -> none",
    ],
    ("rules.Prism", "weather"): [
        "outlook = overcast -> yes",
        "humidity = normal and windy = FALSE -> yes",
        "temperature = mild and humidity = normal -> yes",
        "outlook = rainy and windy = FALSE -> yes",
        "outlook = sunny and humidity = high -> no",
        "outlook = rainy and windy = TRUE -> no",
    ],
    ("rules.Prism", "contact-lenses"): [
        "astigmatism = no and tear-prod-rate = normal and spectacle-prescrip = hypermetrope -> soft",
        "astigmatism = no and tear-prod-rate = normal and age = young -> soft",
        "age = pre-presbyopic and astigmatism = no and tear-prod-rate = normal -> soft",
        "astigmatism = yes and tear-prod-rate = normal and spectacle-prescrip = myope -> hard",
        "age = young and astigmatism = yes and tear-prod-rate = normal -> hard",
        "tear-prod-rate = reduced -> none",
        "age = presbyopic and tear-prod-rate = normal and spectacle-prescrip = myope and astigmatism = no -> none",
        "spectacle-prescrip = hypermetrope and astigmatism = yes and age = pre-presbyopic -> none",
        "age = presbyopic and spectacle-prescrip = hypermetrope and astigmatism = yes -> none",
    ],
    ("rules.OneR", "weather"): [
        "outlook = sunny -> no",
        "outlook = overcast -> yes",
        "outlook = rainy -> yes",
    ],
    ("rules.OneR", "weather-numeric"): [
        "outlook = sunny -> no",
        "outlook = overcast -> yes",
        "outlook = rainy -> yes",
    ],
    ("rules.OneR", "contact-lenses"): ["tear-prod-rate = reduced -> none", "tear-prod-rate = normal -> soft"],
}


def weka(classifier, file, *options):
    command = [
        "java",
        "-cp",
        JAR,
        f"weka.classifiers.{classifier}",
        "-t",
        EXAMPLES / f"{file}.arff",
        "-no-cv",
    ]
    return subprocess.run([*command, *options], capture_output=True, text=True, check=True).stdout


def wekas_rules(classifier, file):
    text = weka(classifier, file).partition("Time taken")[0]
    if classifier == "rules.Prism":
        return [
            f"{' '.join(tests.split())} -> {label}"
            for tests, label in re.findall(r"(?s)If (.*?) then (\S+)", text)
        ]
    if classifier == "rules.OneR":
        feature = re.search(r"(\S+):", text)[1]
        return [f"{feature} = {value} -> {label}" for value, label in re.findall(r"\t(\S+)\t-> (\S+)", text)]
    path, rules = [], []
    for bars, test, label in re.findall(r"(?m)^([| ]*)(\S+ = [^:\s]+)(?:: (\S+))?$", text):
        path[bars.count("|") :] = [test]
        rules += [f"{' and '.join(path)} -> {label}"] if label else []
    return rules


@pytest.mark.parametrize(("classifier", "name"), PINNED)
def test_the_same_rules_as_weka(classifier, name):
    assert texts(LEARNERS[classifier].fit(load_dataset(name)).rules) == PINNED[classifier, name]


@pytest.mark.parametrize(("classifier", "name"), PINNED)
def test_the_pinned_rules_are_wekas(classifier, name):
    assert wekas_rules(classifier, FILES[name]) == PINNED[classifier, name]


@pytest.mark.parametrize("file", ["glass", "credit-g", "segment-challenge", "diabetes", "ionosphere"])
def test_one_r_is_right_on_as_many_rows_as_wekas(file):
    table = read_table(EXAMPLES / f"{file}.arff")
    right = int(re.search(r"\((\d+)/\d+ instances correct", weka("rules.OneR", file))[1])
    assert sum(map(str.__eq__, OneR().fit(table).predict(table).values, table.target.values())) == right


def test_the_baseline_and_kappa_are_wekas():
    table = read_table(EXAMPLES / "breast-cancer.arff")
    right = int(re.search(r"Correctly Classified Instances +(\d+)", weka("rules.ZeroR", "breast-cancer"))[1])
    assert score(table.target, cross_validate(Baseline(), table).values).correct == right
    table = load_dataset("weather")
    kappa = float(re.search(r"Kappa statistic +(\S+)", weka("rules.OneR", FILES["weather"]))[1])
    assert round(score(table.target, OneR().fit(table).predict(table).values).kappa, 4) == kappa
