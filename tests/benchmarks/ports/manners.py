"""manners.clp, in Experta's language alone."""

from defrule import AS, MATCH, NOT, Fact, Field, KnowledgeEngine, Rule


class Guest(Fact):
    name = Field(object, default=None)
    sex = Field(object, default=None)
    hobby = Field(object, default=None)


class LastSeat(Fact):
    seat = Field(object, default=None)


class Stage(Fact):
    name = Field(object, default=None)


class Tally(Fact):
    next = Field(object, default=None)


class Seating(Fact):
    id = Field(object, default=None)
    parent = Field(object, default=None)
    seat = Field(object, default=None)
    name = Field(object, default=None)
    copied = Field(object, default=None)


class Path(Fact):
    id = Field(object, default=None)
    name = Field(object, default=None)
    seat = Field(object, default=None)


class Tried(Fact):
    id = Field(object, default=None)
    name = Field(object, default=None)
    hobby = Field(object, default=None)


class Place(Fact):
    name = Field(object, default=None)
    seat = Field(object, default=None)


class Rules(KnowledgeEngine):
    @Rule(AS.stage << Stage(name="start"), Guest(name=MATCH.name), AS.tally << Tally(next=MATCH.id))
    def seat_first(self, id, name, tally, stage):
        self.declare(Seating(id=id, parent=0, seat=1, name=name, copied="yes"))
        self.declare(Path(id=id, name=name, seat=1))
        self.modify(tally, next=id + 1)
        self.modify(stage, name="choose")

    @Rule(
        AS.stage << Stage(name="choose"),
        Seating(id=MATCH.parent, seat=MATCH.seat, name=MATCH.left, copied="yes"),
        Guest(name=MATCH.left, sex=MATCH.sex, hobby=MATCH.hobby),
        Guest(name=MATCH.right, sex=~MATCH.sex, hobby=MATCH.hobby),
        AS.tally << Tally(next=MATCH.id),
        NOT(Path(id=MATCH.parent, name=MATCH.right)),
        NOT(Tried(id=MATCH.parent, name=MATCH.right, hobby=MATCH.hobby)),
    )
    def seat_next(self, id, parent, seat, right, hobby, tally, stage):
        self.declare(Seating(id=id, parent=parent, seat=seat + 1, name=right, copied="no"))
        self.declare(Path(id=id, name=right, seat=seat + 1))
        self.declare(Tried(id=parent, name=right, hobby=hobby))
        self.modify(tally, next=id + 1)
        self.modify(stage, name="copy")

    @Rule(
        Stage(name="copy"),
        Seating(id=MATCH.id, parent=MATCH.parent, copied="no"),
        Path(id=MATCH.parent, name=MATCH.name, seat=MATCH.seat),
        NOT(Path(id=MATCH.id, name=MATCH.name)),
        salience=1,
    )
    def copy_path(self, id, name, seat):
        self.declare(Path(id=id, name=name, seat=seat))

    @Rule(AS.stage << Stage(name="copy"), AS.seating << Seating(copied="no"))
    def path_copied(self, seating, stage):
        self.modify(seating, copied="yes")
        self.modify(stage, name="check")

    @Rule(
        AS.stage << Stage(name="check"),
        LastSeat(seat=MATCH.last),
        Seating(seat=MATCH.last),
        salience=1,
    )
    def all_seated(self, stage):
        self.modify(stage, name="report")

    @Rule(AS.stage << Stage(name="check"))
    def carry_on(self, stage):
        self.modify(stage, name="choose")

    @Rule(
        Stage(name="report"),
        LastSeat(seat=MATCH.last),
        Seating(id=MATCH.id, seat=MATCH.last),
        AS.path << Path(id=MATCH.id, name=MATCH.name, seat=MATCH.seat),
    )
    def report(self, path, name, seat):
        self.retract(path)
        self.declare(Place(name=name, seat=seat))
