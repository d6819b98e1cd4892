"""Random programs with classes, object patterns, slot changes and handlers, among their facts."""

import re

from tests.engine.order.programs import Generator, Text

CLASSES = {"A": "xy", "B": "xyzs", "C": "xzs", "D": "xyzs"}  # each with its slots; s is a multislot
DEFINITIONS = """
(defclass A (is-a USER) (slot x (default 0) (visibility public)) (slot y (default 1){storage}))
(defclass C (is-a USER) (slot x (default 1) (visibility public)) (slot z (default 2)) (multislot s))
(defclass B (is-a A) (slot z (default 0)) (multislot s (default 1 2)))
(defclass D (is-a C A))
(defmessage-handler USER step (?by) (dynamic-put x (mod (+ (dynamic-get x) ?by) 3)))
"""
HANDLERS = (
    "(defmessage-handler {} step before (?by) (println before ?by))",
    "(defmessage-handler {} step after (?by) (assert (c ?self:x)))",
    "(defmessage-handler {} step around (?by) (println around) (override-next-handler (+ ?by 1)))",
    "(defmessage-handler {} step (?by) (call-next-handler) (send ?self put-x (mod (+ ?self:x 1) 3)))",
    "(defmessage-handler {} init after () (bind ?self:x (mod (+ ?self:x 1) 3)))",
    "(defmessage-handler {} put-x after (?x) (println put ?x))",
    "(defmessage-handler {} delete before () (println delete (instance-name ?self)))",
)


class ObjectGenerator(Generator):
    def __init__(self, seed):
        super().__init__(seed, clips_only=True)
        self.modules = self.modules[:1]
        self.share = self.random.choice([0.5, 0.8, 1])  # of the patterns and actions that are about objects
        self.relations = self.relations[:2]

    def pattern(self, scope, negated):
        if not self.chance(self.share):
            return super().pattern(scope, negated)
        self.negated = negated
        name = self.random.choice(list(CLASSES))
        slots = self.random.sample(CLASSES[name], self.random.choice([0, 1, 1, 2, 2]))
        texts = [
            f"(s {self.run_of_slot(scope)})" if slot == "s" else f"({slot} {self.field(scope, False).clips})"
            for slot in slots
        ]
        if self.chance(0.8):
            other = self.random.choice(["", "", "", "|C", "&~D" * (name != "D")])
            texts.insert(0, f"(is-a {name}{other})")
            name = name if other != "|C" else "USER"
        else:
            name = "USER"
        if self.chance(0.1):
            texts.append(f"(name {self.random.choice(['', '~'])}{self.instance(self.random.choice('ABCD'))})")
        return name, Text(f"(object {' '.join(texts)})")

    def run_of_slot(self, scope):
        """CLIPS matches an instance too often where a test follows the last of several `$?`."""
        while True:
            names = list(scope)
            text = self.run_of_fields(names)
            if len(re.findall(r"(?:^| )\$", text)) < 2 or re.search(r"\$\?\w*(&.*\) 0\))?$", text):
                scope[:] = names
                return text

    def instance(self, name):
        """A name can only be used again for the same class."""
        return f"[{name.lower()}{self.random.randrange(3)}]"

    def overrides(self, scope, name):
        slots = CLASSES.get(name, "x")
        chosen = self.random.sample(slots, self.random.randint(1, min(2, len(slots))))
        return " ".join(
            f"({s} {self.values(scope, 3) if s == 's' else self.value(scope).clips})" for s in chosen
        )

    def making(self, scope):
        name = self.random.choice(list(CLASSES))
        return f"{self.instance(name) if self.chance(0.7) else ''} of {name} {self.overrides(scope, name)}"

    def change(self, scope, instance, name):
        value, overrides = self.value(scope).clips, self.overrides(scope, name)
        change = self.random.choice(
            [
                f"(unmake-instance {instance})",
                f"(send {instance} delete)",
                f"(send {instance} step {value})",
                f"(send {instance} step 1)",
                f"(send {instance} put-{self.random.choice(CLASSES.get(name, 'x'))} {value})",
                f"(modify-instance {instance} {overrides})",
                f"(modify-instance {instance} {overrides})",
                f"(active-modify-instance {instance} {overrides})",
                f"(message-modify-instance {instance} {overrides})",
                f"(initialize-instance {instance} {overrides})",
                f"(duplicate-instance {instance} {overrides})",
            ]
        )
        return f"(if (instance-existp {instance}) then {change})"

    def object_action(self, scope):
        name = self.random.choice(list(CLASSES))
        if self.chance(0.5):
            return f"(make-instance {self.making(scope)})"
        if self.chance(0.8):
            return self.change(scope, self.instance(name), name)
        query = f"((?i {name})) (= ?i:x {self.literal()})"
        change = self.change(scope, "?i", name).replace("duplicate", "modify")  # or they would multiply
        return f"(delayed-do-for-all-instances {query} {change})"

    def actions(self, scope, addresses):
        instances = {name: kind for name, kind in addresses.items() if kind.isupper()}
        facts = {name: kind for name, kind in addresses.items() if name not in instances}
        changes = [
            self.change(scope, f"?{name}", kind) for name, kind in instances.items() if self.chance(0.6)
        ]
        changes += [self.object_action(scope) for _ in range(self.random.choice([0, 0, 1, 2]))]
        if len(changes) > 1 and self.chance(0.2):
            changes = [f"(object-pattern-match-delay {' '.join(changes)})"]
        actions = [*map(Text, changes), *(super().actions(scope, facts) if self.chance(0.5) else ())]
        self.random.shuffle(actions)
        return actions

    def program(self):
        program = super().program()
        definitions = DEFINITIONS.format(storage=" (storage shared)" * self.chance(0.1))
        for handler in self.random.sample(HANDLERS, self.random.randint(0, 3)):
            definitions += handler.format(self.random.choice("BCD" if "?self:" in handler else "ABCD")) + "\n"
        instances = " ".join(f"({self.making([])})" for _ in range(self.random.randint(0, 5)))
        definitions += f"(definstances first {instances})\n"
        program.constructs = program.constructs.replace("\n(deftemplate", f"{definitions}(deftemplate", 1)
        program.commands += [self.object_action([]) for _ in range(self.random.randint(2, 12))]
        self.random.shuffle(program.commands)
        program.commands.append("(instances)")
        return program


def object_program(seed):
    return ObjectGenerator(seed).program()
