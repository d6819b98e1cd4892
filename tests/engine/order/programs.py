"""Random rule programs, written out both in CLIPS and, where Experta's language reaches, in Python."""

import random
import re
from dataclasses import dataclass
from typing import NamedTuple

ORDERED = {"a": 2, "b": 2, "c": 1, "phase": 1}
TEMPLATES = {"t": ("x", "y"), "u": ("x", "y", "z")}
SPACE = ' " " '
MODULES = ("MAIN", "ONE", "TWO")


class Text(NamedTuple):
    clips: str
    python: str = ""


@dataclass
class Program:
    constructs: str
    commands: list  # to run in CLIPS, in order
    python: str  # defines Engine and `facts`


def combined(parts, clips, python):
    return Text(
        clips.format(" ".join(p.clips for p in parts)), python.format(", ".join(p.python for p in parts))
    )


class Generator:
    """With `clips_only`, it also uses multifields, modify and modules."""

    def __init__(self, seed, clips_only):
        self.random = random.Random(seed)
        self.clips_only = clips_only
        self.names = 0
        self.chance = lambda p: self.random.random() < p
        self.mandatory = self.chance(0.5)
        self.logical = self.chance(0.3)
        self.modules = MODULES if clips_only and self.chance(0.25) else MODULES[:1]
        self.phased = self.chance(0.4)  # rules start with a control fact
        self.only_adds = self.chance(0.2)  # rules hold no addresses, and often end in `not`
        self.logical &= not self.only_adds
        self.phased &= not self.only_adds
        self.groups = 0 if self.only_adds else self.random.choice([0, 0.15, 0.35])
        relations = [*"abc", *TEMPLATES, *(["m", "m", "w"] if clips_only else [])]
        self.relations = self.random.sample(relations, self.random.randint(2, 4))

    def fresh(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def literal(self):
        return self.random.randrange(3)

    def comparison(self, left, scope):
        right = self.random.choice(scope) if scope and self.chance(0.6) else self.literal()
        operator, python = self.random.choice([(">", ">"), ("<=", "<="), ("<>", "!=")])
        return f"({operator} ?{left} {'?' if isinstance(right, str) else ''}{right})", python, right

    def field(self, scope, keyword):
        """`scope` lists the single-field variables in sight."""
        roll, value = self.random.random(), self.literal()
        if roll < 0.2:
            return Text(f"{value}", f"{value}")
        if roll < 0.45 and scope:
            name = self.random.choice(scope)
            return Text(f"?{name}", f"MATCH.{name}")
        if roll < 0.52 and scope:
            name = self.random.choice(scope)
            return Text(f"~?{name}", f"~MATCH.{name}")
        if roll < 0.57:
            return Text(f"~{value}", f"~L({value})")
        if roll < 0.62:
            return Text(f"{value}|{(value + 1) % 3}", f"L({value}) | L({(value + 1) % 3})")
        if roll < 0.7 and not keyword:
            return Text("?", "W()")
        if keyword and self.negated and not self.mandatory:
            # A keyword that a fact may lack is a test of its own, which CLIPS's pattern would not have.
            return Text(f"~{value}", f"~L({value})")
        name = self.fresh("v")
        text = Text(f"?{name}", f"MATCH.{name}")
        if self.chance(0.15):
            clips, operator, right = self.comparison(name, scope if self.clips_only else [])
            text = Text(f"?{name}&:{clips}", f"MATCH.{name} & P(lambda n: n {operator} {right})")
        elif self.clips_only and scope and self.chance(0.1):
            other = self.random.choice(scope)
            text = Text(
                f"?{name}&" + self.random.choice([f"=(- 2 ?{other})", f"?{other}|{value}", f"~?{other}"])
            )
        scope.append(name)
        return text

    def run_of_fields(self, scope, most_multis=3):
        """It keeps clear of the defects of CLIPS with `$?` that docs/limits.md lists."""
        fields = []
        for _ in range(self.random.randint(0, 3)):
            multis = sum(field.startswith("$") for field in fields)
            if self.chance(0.5) or multis == most_multis:
                field = self.field(scope, False).clips
                fields.append(field.partition("&=")[0] if multis else field)
            elif self.chance(0.8):
                fields.append(self.random.choice(["$?", f"$?{self.fresh('r')}"]))
            else:
                name = self.fresh("r")
                fields.append(f"$?{name}&:(> (length$ ?{name}) 0)")
        return " ".join(fields)

    def pattern(self, scope, negated):
        self.negated = negated
        relation = self.random.choice(self.relations)
        if relation == "m":
            return relation, Text(f"(m {self.run_of_fields(scope)})")
        if relation == "w":
            most = dict(zip("st", self.random.sample([1, 3], 2), strict=True))
            slots = self.random.sample("xst", self.random.randint(0, 3))
            texts = [
                f"({s} {self.field(scope, False).clips if s == 'x' else self.run_of_fields(scope, most[s])})"
                for s in slots
            ]
            return relation, Text(f"(w {' '.join(texts)})")
        if relation in ORDERED:
            fields = [self.field(scope, False) for _ in range(ORDERED[relation])]
        else:
            fields = []
            for slot in self.random.sample(TEMPLATES[relation], self.random.randint(0, 2)):
                field = self.field(scope, not self.clips_only)
                fields.append(Text(f"({slot} {field.clips})", f"{slot}={field.python}"))
        return relation, combined(fields, f"({relation} {{}})", f"{relation.upper()}({{}})")

    def blocker(self, scope):
        """A pattern, which often gives a whole fact."""
        relation = self.random.choice(self.relations)
        if not (scope and relation in (*ORDERED, *TEMPLATES) and self.chance(0.6)):
            return self.pattern(list(scope), True)[1]
        names = [self.random.choice(scope) for _ in TEMPLATES.get(relation) or range(ORDERED[relation])]
        fields = [Text(f"?{name}", f"MATCH.{name}") if self.chance(0.8) else self.value([]) for name in names]
        return self.filled(relation, fields)

    def filled(self, relation, fields):
        if relation in TEMPLATES:
            pairs = zip(TEMPLATES[relation], fields, strict=True)
            fields = [Text(f"({slot} {field.clips})", f"{slot}={field.python}") for slot, field in pairs]
        return combined(fields, f"({relation} {{}})", f"{relation.upper()}({{}})")

    def test(self, scope):
        if not scope:
            return Text("(test (> 2 1))", "TEST(lambda: 2 > 1)")
        left = self.random.choice(scope)
        clips, operator, right = self.comparison(left, scope)
        names = dict.fromkeys(name for name in (left, right) if isinstance(name, str))
        return Text(f"(test {clips})", f"TEST(lambda {', '.join(names)}: {left} {operator} {right})")

    def condition(self, scope, addresses, depth):
        if depth < 3 and self.chance(self.groups):
            kind = self.random.choice(["not", "exists", "forall", "or"])
            if kind == "or":
                choices = [self.all_of(list(scope), depth + 1, self.random.randint(1, 2)) for _ in range(2)]
                return combined(choices, "(or {})", "OR({})")
            if kind == "not":
                inner = [self.all_of(list(scope), depth + 1, self.random.randint(1, 3))]
            else:
                inner = self.conditions(list(scope), None, depth + 1, self.random.randint(2, 3))
            return combined(inner, f"({kind} {{}})", f"{kind.upper()}({{}})")
        # CLIPS lets a rule's first group pass at reset if that starts with a test, blocked or not.
        if self.chance(0.15 if scope else 0.03 * (depth == 0)):
            return self.test(scope)
        if self.chance(0.25):
            kind = self.random.choice(["not", "not", "exists"])
            return combined([self.pattern(list(scope), True)[1]], f"({kind} {{}})", f"{kind.upper()}({{}})")
        relation, text = self.pattern(scope, depth > 0)
        if addresses is not None and not self.only_adds and self.chance(0.6):
            addresses[name := self.fresh("f")] = relation
            return Text(f"?{name} <- {text.clips}", f"AS.{name} << {text.python}")
        return text

    def conditions(self, scope, addresses, depth, count):
        return [self.condition(scope, addresses, depth) for _ in range(count)]

    def all_of(self, scope, depth, count):
        return combined(self.conditions(scope, None, depth, count), "(and {})", "AND({})")

    def value(self, scope):
        if scope and self.chance(0.6):
            name = self.random.choice(scope)
            if self.chance(0.3):
                return Text(f"(mod (+ ?{name} 1) 3)", f"({name} + 1) % 3")
            return Text(f"?{name}", name)
        return Text(*[str(self.literal())] * 2)

    def values(self, scope, most):
        return " ".join(self.value(scope).clips for _ in range(self.random.randint(0, most)))

    def fact(self, scope):
        relation = "phase" if self.phased and self.chance(0.25) else self.random.choice(self.relations)
        if relation == "m":
            return Text(f"(m {self.values(scope, 4)})")
        if relation == "w":
            return Text(
                f"(w (x {self.value(scope).clips}) (s {self.values(scope, 3)}) (t {self.values(scope, 2)}))"
            )
        size = ORDERED.get(relation) or len(TEMPLATES[relation])
        return self.filled(relation, [self.value(scope) for _ in range(size)])

    def actions(self, scope, addresses):
        actions, unused = [], list(addresses)
        for _ in range(self.random.randint(0, 3)):
            if unused and self.chance(0.5):
                name = unused.pop(self.random.randrange(len(unused)))
                change = f"(retract ?{name})"
                if self.clips_only and addresses[name] in ("t", "u", "w") and self.chance(0.6):
                    change = f"(modify ?{name} (x {self.value(scope).clips}))"
                clips = f"(if (fact-existp ?{name}) then {change})"
                actions.append(Text(clips, f"if {name}.__factid__ in self.facts: self.retract({name})"))
            elif len(self.modules) > 1 and self.chance(0.3):
                actions.append(Text(f"(focus {self.random.choice(self.modules)})"))
            else:
                actions.append(combined([self.fact(scope)], "(assert {})", "self.declare({})"))
        return actions

    def self_join(self, scope):
        """A pattern, and the same again with one variable renamed."""
        _, first = self.pattern(scope, False)
        old, new = self.random.choice(scope or ["none"]), self.fresh("v")
        return [first, Text(*(re.sub(rf"\b{old}\b", new, text) for text in first))]

    def rule(self, rule_name, earlier):
        """Rules often start as an earlier one does, so that nodes are shared."""
        conditions, scope, addresses = [], [], {}
        if earlier and self.chance(0.5):
            conditions, scope, addresses = (type(part)(part) for part in self.random.choice(earlier))
        elif self.chance(0.15):
            conditions += self.self_join(scope)
        elif self.phased:
            addresses[name := self.fresh("f")] = "phase"
            conditions.append(Text(f"?{name} <- (phase {(n := self.literal())})", f"AS.{name} << PHASE({n})"))
        for _ in range(self.random.choice([0, 1, 1, 2, 2, 2, 3, 3]) if len(conditions) < 3 else 0):
            conditions.append(self.condition(scope, addresses, 0))
            earlier.append((list(conditions), list(scope), dict(addresses)))
        if (self.only_adds or self.phased) and self.chance(0.6):
            conditions.append(combined([self.blocker(scope)], "(not {})", "NOT({})"))
        if self.logical and conditions and self.chance(0.5):
            count = self.random.randint(1, len(conditions))
            conditions[:count] = [combined(conditions[:count], "(logical {})", "LOGICAL({})")]
        salience = self.random.choice([0, 0, 0, 0, 1, -1])
        focus = " (auto-focus TRUE)" if len(self.modules) > 1 and self.chance(0.3) else ""
        shown = [rule_name, *(f"?{name}" for name in scope)]
        words = " ".join(f"{{{name}}}" for name in scope)
        say = Text(f"(println {SPACE.join(shown)})", f'self.write(f"{rule_name} {words}".strip() + "\\n")')
        actions = [say, *self.actions(scope, addresses)]
        module = self.random.choice(self.modules)
        clips = f"(defrule {module}::{rule_name} (declare (salience {salience}){focus})\n"
        clips += "".join(f"  {part.clips}\n" for part in (*conditions, Text("=>"), *actions)) + ")\n"
        python = f"    @Rule({''.join(c.python + ', ' for c in conditions)}salience={salience})\n"
        python += f"    def {rule_name}({', '.join(['self', *scope, *addresses])}):\n"
        python += "".join(f"        {action.python}\n" for action in actions)
        return Text(clips, python)

    def program(self):
        earlier = []
        rules = [self.rule(f"r{n}", earlier) for n in range(self.random.randint(1, 6))]
        facts = [self.fact([]) for _ in range(self.random.randint(2, 14))]
        clips = "(defmodule MAIN (export ?ALL))\n"
        clips += "".join(
            f"(deftemplate {name} {' '.join(f'(slot {s})' for s in slots)})\n"
            for name, slots in TEMPLATES.items()
        )
        clips += "(deftemplate w (slot x) (multislot s) (multislot t))\n"
        clips += "(deffunction mention () (assert (a) (b) (c) (m) (phase)))\n"  # for every module to import
        clips += "".join(f"(defmodule {module} (import MAIN ?ALL))\n" for module in self.modules[1:])
        commands = [f"(assert {fact.clips})" for fact in facts]
        for _ in range(self.random.choice([0, 1, 4]) if self.clips_only else 0):
            index, later = self.random.randint(1, 12), f"(assert {self.fact([]).clips})"
            commands += [f"(if (fact-existp {index}) then (retract {index}))", later]
        if len(self.modules) > 1:
            commands.append(f"(focus {' '.join(self.random.sample(self.modules, 2))})")
        python = "from defrule import *\n"
        for name in (*ORDERED, *TEMPLATES):
            fields = [
                f"{slot} = Field(int, mandatory=True)" for slot in TEMPLATES.get(name, ()) if self.mandatory
            ]
            python += f"class {name.upper()}(Fact): {'; '.join(fields) or 'pass'}\n"
        python += "class Engine(KnowledgeEngine):\n" + "".join(rule.python for rule in rules)
        python += f"facts = [{', '.join(fact.python for fact in facts)}]\n"
        return Program(clips + "".join(rule.clips for rule in rules), commands, python)


def random_program(seed, clips_only=False):
    return Generator(seed, clips_only).program()
