;; Transitive closure of a directed graph.

(deftemplate edge (slot source) (slot target))
(deftemplate reach (slot source) (slot target))

(defrule direct
  (edge (source ?a) (target ?b))
  =>
  (assert (reach (source ?a) (target ?b))))

(defrule extend
  (reach (source ?a) (target ?b))
  (edge (source ?b) (target ?c))
  (not (reach (source ?a) (target ?c)))
  =>
  (assert (reach (source ?a) (target ?c))))
