"""A program whose rules have little in common, for timing how quickly rules load. Only one of them fires."""

TEMPLATES = 40


def varied_program(size, chance):
    templates = {f"kind{n}": [f"slot{n}-{k}" for k in range(chance.randint(2, 7))] for n in range(TEMPLATES)}
    for name, slots in templates.items():
        facets = ["", "", " (type NUMBER SYMBOL)", " (default 0)"]
        singles = " ".join(f"(slot {slot}{chance.choice(facets)})" for slot in slots)
        yield f"(deftemplate {name} {singles} (multislot tags))\n"
    yield "(defglobal ?*limit* = 10)\n(deffunction score (?a ?b) (+ ?a (* 2 ?b)))\n"
    for number in range(size):
        rule = Rule(templates, chance)
        conditions = [rule.pattern(), *(rule.condition() for _ in range(chance.randint(0, 3)))]
        actions = [rule.action() for _ in range(chance.randint(1, 3))]
        yield "\n  ".join([f'(defrule rule-{number} "Case {number}"', *conditions, "=>", *actions]) + ")\n"
    yield "(defrule last => (println done))\n"


class Rule:
    def __init__(self, templates, chance):
        self.templates, self.chance, self.variables = templates, chance, []

    def one_of(self, *weighted):
        return self.chance.choices(weighted[1::2], weighted[::2])[0]()

    def constant(self):
        return self.chance.choice([self.chance.randrange(1000), f"word{self.chance.randrange(3000)}", 0.5])

    def operand(self):
        return self.chance.choice([*self.variables, self.chance.randrange(99)])

    def expression(self):
        call = f"({self.chance.choice(['+', '-', '*', 'max', 'score'])} {self.operand()} {self.operand()})"
        return self.chance.choice([self.operand(), call])

    def variable(self):
        self.variables.append(f"?{self.chance.choice('abcdefgh')}{self.chance.randrange(20)}")
        return self.variables[-1]

    def field(self):
        return self.one_of(
            *(6, self.constant, 3, self.operand, 7, self.variable),
            *(1, lambda: f"{self.constant()}|{self.constant()}", 1, lambda: f"~{self.constant()}"),
            *(2, lambda: f"{self.variable()}&:(> {self.variables[-1]} {self.expression()})"),
        )

    def fact(self, value):
        if self.chance.random() < 0.25:
            fields = [str(value()) for _ in range(self.chance.randint(1, 3))]
            return f"(fact{self.chance.randrange(100)} {' '.join(fields)})"
        name, slots = self.chance.choice([*self.templates.items()])
        chosen = self.chance.sample(slots, self.chance.randint(1, min(3, len(slots))))
        return f"({name} {' '.join(f'({slot} {value()})' for slot in chosen)})"

    def pattern(self):
        return self.fact(self.field)

    def group(self, keyword, size):
        outside, patterns = self.variables, []
        for _ in range(size):
            self.variables = outside[:]
            patterns.append(self.pattern())
        self.variables = outside
        return f"({keyword} {' '.join(patterns)})"

    def condition(self):
        return self.one_of(
            *(12, self.pattern, 3, lambda: f"(test (> {self.expression()} ?*limit*))"),
            *(3, lambda: self.group("not", 1), 1, lambda: self.group("exists", 1)),
            *(1, lambda: self.group("or", 2), 0.5, lambda: self.group("forall", 2)),
        )

    def action(self):
        return self.one_of(
            *(
                6,
                lambda: f"(assert {self.fact(self.expression)})",
                1,
                lambda: f"(bind ?x {self.expression()})",
            ),
            *(2, lambda: f'(printout t "It is " {self.expression()} crlf)'),
            *(1, lambda: f"(if (> {self.expression()} 3) then (println big) else (bind ?*limit* 0))"),
        )
