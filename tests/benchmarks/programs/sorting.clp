;; Sorts a multifield by swapping neighbours.

(deftemplate numbers (multislot values))

(defrule swap
  ?numbers <- (numbers (values $?before ?a ?b&:(< ?b ?a) $?after))
  =>
  (modify ?numbers (values ?before ?b ?a ?after)))
