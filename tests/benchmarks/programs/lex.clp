;; A help desk under LEX: the newest ticket goes first, and the more specific rule wins.

(deftemplate caller (slot id) (slot topic) (slot plan))
(deftemplate ticket (slot id) (slot topic) (slot plan))
(deftemplate agent (slot name) (slot topic) (slot grade))
(deftemplate answer (slot turn) (slot ticket) (slot agent))

(defglobal ?*turn* = 0)

(defrule start
  (declare (salience 100))
  =>
  (set-strategy lex)
  (assert (open)))

(defrule take-call
  (open)
  ?caller <- (caller (id ?id) (topic ?topic) (plan ?plan))
  =>
  (retract ?caller)
  (assert (ticket (id ?id) (topic ?topic) (plan ?plan))))

(defrule answer
  ?ticket <- (ticket (id ?id) (topic ?topic))
  (agent (name ?name) (topic ?topic))
  =>
  (retract ?ticket)
  (bind ?*turn* (+ ?*turn* 1))
  (assert (answer (turn ?*turn*) (ticket ?id) (agent ?name))))

(defrule escalate
  ?ticket <- (ticket (id ?id) (topic ?topic) (plan gold))
  (agent (topic ?topic) (grade junior))
  =>
  (modify ?ticket (topic escalated)))
