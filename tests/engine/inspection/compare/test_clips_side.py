from contextlib import closing
from io import StringIO

from defrule.inspection.compare import Text, clips_side
from defrule.inspection.compare.batch import Batch
from defrule.inspection.compare.keyboard import Keyboard

PROGRAM = """
(deftemplate note (slot text) (slot seen))
(deffacts start (note (text "
")) (list a ")"))
(defrule see ?f <- (note (seen nil)) (list $?) => (printout t "==> " 1 crlf) (modify ?f (seen yes)))
(defrule seen (note (seen yes)) (not (done)) => (printout t done))
"""


def test_a_message_may_end_after_any_piece(monkeypatch):
    receive, waiting = clips_side.Child.receive, []

    def piece_by_piece(child, seconds):
        while not waiting:
            message = receive(child, seconds)
            pieces = message[0] == "trace" and message[1].split(b"\0")[:-1]
            waiting.extend([message] if pieces is False else [("trace", piece + b"\0") for piece in pieces])
        return waiting.pop(0)

    monkeypatch.setattr(clips_side.Child, "receive", piece_by_piece)
    printed = []
    with closing(clips_side.ClipsSide(Batch([Text(PROGRAM)], []), None, Keyboard(StringIO()), 60)) as clips:
        clips.write = printed.append
        firings = list(map(clips_side.shown, iter(clips.next_firing, None)))
    assert [(firing.rule, *firing.facts) for firing in firings] == [
        ("see", '(note (text "\n") (seen nil))', '(list a ")")'),
        ("seen", '(note (text "\n") (seen yes))'),
    ]
    assert "".join(printed) == "==> 1\ndone"
