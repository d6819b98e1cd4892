;; Goals and subgoals under MEA: an assembly is built once its parts are.

(deftemplate part (slot name) (slot parent))
(deftemplate goal (slot part))
(deftemplate built (slot part) (slot step))

(defglobal ?*step* = 0)

(defrule start
  (declare (salience 100))
  =>
  (set-strategy mea))

(defrule want-product
  (part (name ?name) (parent none))
  =>
  (assert (goal (part ?name))))

(defrule want-part
  (goal (part ?whole))
  (part (name ?name) (parent ?whole))
  (not (built (part ?name)))
  =>
  (assert (goal (part ?name))))

(defrule build
  ?goal <- (goal (part ?whole))
  (not (and (part (name ?name) (parent ?whole)) (not (built (part ?name)))))
  =>
  (retract ?goal)
  (bind ?*step* (+ ?*step* 1))
  (assert (built (part ?whole) (step ?*step*))))
