"""sudoku.clp, in Experta's language alone."""

from defrule import AS, MATCH, NOT, TEST, Fact, Field, KnowledgeEngine, P, Rule, W


class Option(Fact):
    cell = Field(object, default=None)
    digit = Field(object, default=None)


class MemberOf(Fact):
    cell = Field(object, default=None)
    unit = Field(object, default=None)


class Solved(Fact):
    cell = Field(object, default=None)
    digit = Field(object, default=None)


class Effort(Fact):
    level = Field(object, default=None)


class Spot(Fact):
    pass


class Rules(KnowledgeEngine):
    @Rule(Solved(cell=MATCH.cell), AS.option << Option(cell=MATCH.cell), salience=30)
    def clear_cell(self, option):
        self.retract(option)

    @Rule(
        Solved(cell=MATCH.cell, digit=MATCH.digit),
        MemberOf(cell=MATCH.cell, unit=MATCH.unit),
        MemberOf(cell=MATCH.other & ~MATCH.cell, unit=MATCH.unit),
        AS.option << Option(cell=MATCH.other, digit=MATCH.digit),
        salience=30,
    )
    def clear_unit(self, option):
        self.retract(option)

    @Rule(
        Effort(level=1),
        Option(cell=MATCH.cell, digit=MATCH.digit),
        NOT(Option(cell=MATCH.cell, digit=~MATCH.digit)),
        salience=20,
    )
    def only_digit(self, cell, digit):
        self.declare(Solved(cell=cell, digit=digit))

    @Rule(
        Option(cell=MATCH.cell, digit=MATCH.digit),
        MemberOf(cell=MATCH.cell, unit=MATCH.unit),
        salience=25,
    )
    def index_option(self, unit, digit, cell):
        self.declare(Spot(unit, digit, cell))

    @Rule(
        AS.spot << Spot(W(), MATCH.digit, MATCH.cell),
        NOT(Option(cell=MATCH.cell, digit=MATCH.digit)),
        salience=25,
    )
    def unindex_option(self, spot):
        self.retract(spot)

    @Rule(
        AS.effort << Effort(level=2),
        Spot(MATCH.unit, MATCH.digit, MATCH.cell),
        NOT(Spot(MATCH.unit, MATCH.digit, ~MATCH.cell)),
        salience=20,
    )
    def only_cell(self, cell, digit, effort):
        self.declare(Solved(cell=cell, digit=digit))
        self.modify(effort, level=1)

    @Rule(
        AS.effort << Effort(level=3),
        Spot(MATCH.unit, MATCH.low, MATCH.first),
        Spot(MATCH.unit, MATCH.high, MATCH.first),
        TEST(lambda high, low: high > low),
        NOT(Option(cell=MATCH.first, digit=~MATCH.low & ~MATCH.high)),
        Spot(MATCH.unit, MATCH.low, MATCH.second & ~MATCH.first),
        NOT(Option(cell=MATCH.second, digit=~MATCH.low & ~MATCH.high)),
        Spot(MATCH.unit, MATCH.digit, MATCH.third & ~MATCH.first & ~MATCH.second),
        TEST(lambda digit, low, high: digit in (low, high)),
        AS.option << Option(cell=MATCH.third, digit=MATCH.digit),
        salience=20,
    )
    def twin_cells(self, option, effort):
        self.retract(option)
        self.modify(effort, level=1)

    @Rule(AS.effort << Effort(level=MATCH.level & P(lambda level: level < 4)))
    def try_harder(self, effort, level):
        self.modify(effort, level=level + 1)
