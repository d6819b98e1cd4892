"""churn.clp, in Experta's language alone."""

from defrule import AS, MATCH, Fact, Field, KnowledgeEngine, Rule


def mod(dividend, divisor):
    """Takes the dividend's sign."""
    return dividend % abs(divisor) if dividend >= 0 else -(-dividend % abs(divisor))


class Limit(Fact):
    value = Field(object, default=None)


class Record(Fact):
    id = Field(object, default=None)
    group = Field(object, default=None)
    kind = Field(object, default=None)
    weight = Field(object, default=None)


class Rules(KnowledgeEngine):
    @Rule(Limit(value=MATCH.limit))
    def make(self, limit):
        for n in range(1, limit + 1):
            self.declare(Record(id=n, group=mod(n, 100), kind="plain", weight=n * 2))

    @Rule(AS.record << Record(kind="plain"))
    def discard(self, record):
        self.retract(record)
