"""zebra.clp, in Experta's language alone."""

from defrule import MATCH, TEST, Fact, Field, KnowledgeEngine, P, Rule


class At(Fact):
    thing = Field(object, default=None)
    house = Field(object, default=None)


class Thing(Fact):
    name = Field(object, default=None)
    houses = Field(object, default=None)


class Answer(Fact):
    water = Field(object, default=None)
    zebra = Field(object, default=None)


class Rules(KnowledgeEngine):
    @Rule(Thing(name=MATCH.name, houses=MATCH.houses), salience=1)
    def spread(self, houses, name):
        for house in range(1, houses + 1):
            self.declare(At(thing=name, house=house))

    @Rule(
        At(thing="english", house=MATCH.n1),
        At(thing="red", house=MATCH.n1),
        At(thing="spanish", house=MATCH.n2 & ~MATCH.n1),
        At(thing="dog", house=MATCH.n2),
        At(thing="ivory", house=MATCH.c2 & ~MATCH.n1),
        At(thing="green", house=MATCH.c3 & ~MATCH.n1),
        TEST(lambda c3, c2: c3 == c2 + 1),
        At(thing="coffee", house=MATCH.c3),
        At(thing="old-gold", house=MATCH.s1),
        At(thing="snails", house=MATCH.s1 & ~MATCH.n2),
        At(thing="ukrainian", house=MATCH.n3 & ~MATCH.n1 & ~MATCH.n2),
        At(thing="tea", house=MATCH.n3 & ~MATCH.c3),
        At(thing="milk", house=MATCH.d3 & ~MATCH.n3 & ~MATCH.c3 & P(lambda d3: d3 == 3)),
        At(thing="norwegian", house=MATCH.n4 & ~MATCH.n1 & ~MATCH.n2 & ~MATCH.n3 & P(lambda n4: n4 == 1)),
        At(thing="chesterfield", house=MATCH.s2 & ~MATCH.s1),
        At(thing="fox", house=MATCH.p3 & ~MATCH.n2 & ~MATCH.s1),
        TEST(lambda p3, s2: abs(p3 - s2) == 1),
        At(thing="lucky-strike", house=MATCH.s3 & ~MATCH.s1 & ~MATCH.s2),
        At(thing="juice", house=MATCH.s3 & ~MATCH.c3 & ~MATCH.n3 & ~MATCH.d3),
        At(thing="japanese", house=MATCH.n5 & ~MATCH.n1 & ~MATCH.n2 & ~MATCH.n3 & ~MATCH.n4),
        At(thing="parliament", house=MATCH.n5 & ~MATCH.s1 & ~MATCH.s2 & ~MATCH.s3),
        At(thing="horse", house=MATCH.p4 & ~MATCH.n2 & ~MATCH.s1 & ~MATCH.p3),
        At(thing="kools", house=MATCH.s5 & ~MATCH.s1 & ~MATCH.s2 & ~MATCH.s3 & ~MATCH.n5),
        TEST(lambda s5, p4: abs(s5 - p4) == 1),
        At(thing="yellow", house=MATCH.s5 & ~MATCH.n1 & ~MATCH.c2 & ~MATCH.c3),
        At(thing="blue", house=MATCH.c5 & ~MATCH.n1 & ~MATCH.c2 & ~MATCH.c3 & ~MATCH.s5),
        TEST(lambda c5, n4: abs(c5 - n4) == 1),
        At(thing="water", house=MATCH.water & ~MATCH.c3 & ~MATCH.n3 & ~MATCH.d3 & ~MATCH.s3),
        At(thing="zebra", house=MATCH.zebra & ~MATCH.n2 & ~MATCH.s1 & ~MATCH.p3 & ~MATCH.p4),
    )
    def solve(self, water, zebra):
        self.declare(Answer(water=water, zebra=zebra))
