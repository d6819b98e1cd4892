"""counter.clp, in Experta's language alone."""

from defrule import AS, MATCH, TEST, Fact, Field, KnowledgeEngine, Rule


class Counter(Fact):
    value = Field(object, default=None)
    total = Field(object, default=None)


class Limit(Fact):
    value = Field(object, default=None)


class Rules(KnowledgeEngine):
    @Rule(
        Limit(value=MATCH.limit),
        AS.counter << Counter(value=MATCH.n, total=MATCH.total),
        TEST(lambda n, limit: n < limit),
    )
    def count(self, counter, n, total):
        self.modify(counter, value=n + 1, total=total + n)
