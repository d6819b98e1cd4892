;; Books rooms with queries that stop at the first fact that fits.

(deftemplate room (slot number) (slot beds) (slot guest (default none)))
(deftemplate booking (slot guest) (slot beds))
(deftemplate barred (slot guest))

(defrule book
  ?booking <- (booking (guest ?guest) (beds ?beds))
  =>
  (retract ?booking)
  (if (not (any-factp ((?barred barred)) (eq ?barred:guest ?guest))) then
    (do-for-fact ((?room room)) (and (eq ?room:guest none) (>= ?room:beds ?beds))
      (modify ?room (guest ?guest)))))
