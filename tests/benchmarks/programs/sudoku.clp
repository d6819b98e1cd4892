;; Sudoku by elimination. Harder techniques are tried one at a time, and only while easier ones are stuck.
;; A cell belongs to three units: its row, its column and its box.

(deftemplate option (slot cell) (slot digit))
(deftemplate member-of (slot cell) (slot unit))
(deftemplate solved (slot cell) (slot digit))
(deftemplate effort (slot level))

(defrule clear-cell
  (declare (salience 30))
  (solved (cell ?cell))
  ?option <- (option (cell ?cell))
  =>
  (retract ?option))

(defrule clear-unit
  (declare (salience 30))
  (solved (cell ?cell) (digit ?digit))
  (member-of (cell ?cell) (unit ?unit))
  (member-of (cell ?other&~?cell) (unit ?unit))
  ?option <- (option (cell ?other) (digit ?digit))
  =>
  (retract ?option))

(defrule only-digit
  (declare (salience 20))
  (effort (level 1))
  (option (cell ?cell) (digit ?digit))
  (not (option (cell ?cell) (digit ~?digit)))
  =>
  (assert (solved (cell ?cell) (digit ?digit))))

(defrule index-option
  (declare (salience 25))
  (option (cell ?cell) (digit ?digit))
  (member-of (cell ?cell) (unit ?unit))
  =>
  (assert (spot ?unit ?digit ?cell)))

(defrule unindex-option
  (declare (salience 25))
  ?spot <- (spot ? ?digit ?cell)
  (not (option (cell ?cell) (digit ?digit)))
  =>
  (retract ?spot))

(defrule only-cell
  (declare (salience 20))
  ?effort <- (effort (level 2))
  (spot ?unit ?digit ?cell)
  (not (spot ?unit ?digit ~?cell))
  =>
  (assert (solved (cell ?cell) (digit ?digit)))
  (modify ?effort (level 1)))

(defrule twin-cells
  (declare (salience 20))
  ?effort <- (effort (level 3))
  (spot ?unit ?low ?first)
  (spot ?unit ?high&:(> ?high ?low) ?first)
  (not (option (cell ?first) (digit ~?low&~?high)))
  (spot ?unit ?low ?second&~?first)
  (not (option (cell ?second) (digit ~?low&~?high)))
  (spot ?unit ?digit ?third&~?first&~?second)
  (test (or (= ?digit ?low) (= ?digit ?high)))
  ?option <- (option (cell ?third) (digit ?digit))
  =>
  (retract ?option)
  (modify ?effort (level 1)))

(defrule try-harder
  ?effort <- (effort (level ?level&:(< ?level 4)))
  =>
  (modify ?effort (level (+ ?level 1))))
