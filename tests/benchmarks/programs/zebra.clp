;; The zebra puzzle: one long join over every place that each thing could have.
;; With more than five houses it has many answers, and far more partial matches.

(deftemplate at (slot thing) (slot house))
(deftemplate thing (slot name) (slot houses))
(deftemplate answer (slot water) (slot zebra))

(defrule spread
  (declare (salience 1))
  (thing (name ?name) (houses ?houses))
  =>
  (loop-for-count (?house 1 ?houses) (assert (at (thing ?name) (house ?house)))))

(defrule solve
  (at (thing english) (house ?n1))
  (at (thing red) (house ?n1))
  (at (thing spanish) (house ?n2&~?n1))
  (at (thing dog) (house ?n2))
  (at (thing ivory) (house ?c2&~?n1))
  (at (thing green) (house ?c3&~?n1&:(= ?c3 (+ ?c2 1))))
  (at (thing coffee) (house ?c3))
  (at (thing old-gold) (house ?s1))
  (at (thing snails) (house ?s1&~?n2))
  (at (thing ukrainian) (house ?n3&~?n1&~?n2))
  (at (thing tea) (house ?n3&~?c3))
  (at (thing milk) (house ?d3&~?n3&~?c3&:(= ?d3 3)))
  (at (thing norwegian) (house ?n4&~?n1&~?n2&~?n3&:(= ?n4 1)))
  (at (thing chesterfield) (house ?s2&~?s1))
  (at (thing fox) (house ?p3&~?n2&~?s1&:(= (abs (- ?p3 ?s2)) 1)))
  (at (thing lucky-strike) (house ?s3&~?s1&~?s2))
  (at (thing juice) (house ?s3&~?c3&~?n3&~?d3))
  (at (thing japanese) (house ?n5&~?n1&~?n2&~?n3&~?n4))
  (at (thing parliament) (house ?n5&~?s1&~?s2&~?s3))
  (at (thing horse) (house ?p4&~?n2&~?s1&~?p3))
  (at (thing kools) (house ?s5&~?s1&~?s2&~?s3&~?n5&:(= (abs (- ?s5 ?p4)) 1)))
  (at (thing yellow) (house ?s5&~?n1&~?c2&~?c3))
  (at (thing blue) (house ?c5&~?n1&~?c2&~?c3&~?s5&:(= (abs (- ?c5 ?n4)) 1)))
  (at (thing water) (house ?water&~?c3&~?n3&~?d3&~?s3))
  (at (thing zebra) (house ?zebra&~?n2&~?s1&~?p3&~?p4))
  =>
  (assert (answer (water ?water) (zebra ?zebra))))
