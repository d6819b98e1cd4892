;; Takes lines such as "ada byron <Ada.Byron@Example.org>" apart, and writes each as a tidy label.

(deftemplate line (slot id) (slot text))
(deftemplate contact (slot id) (slot name) (slot address))
(deftemplate label (slot id) (slot text))

(deffunction capitalised (?word)
  (str-cat (upcase (sub-string 1 1 ?word)) (lowcase (sub-string 2 (str-length ?word) ?word))))

(defrule split
  ?line <- (line (id ?id) (text ?text&:(str-index "<" ?text)))
  =>
  (retract ?line)
  (bind ?bracket (str-index "<" ?text))
  (bind ?words (create$))
  (foreach ?word (explode$ (sub-string 1 (- ?bracket 1) ?text))
    (bind ?words (create$ ?words (sym-cat (capitalised ?word)))))
  (assert (contact (id ?id) (name (implode$ ?words))
                   (address (lowcase (sub-string (+ ?bracket 1) (- (str-length ?text) 1) ?text))))))

(defrule label
  (contact (id ?id) (name ?name) (address ?address))
  (test (neq (str-compare ?name "") 0))
  =>
  (bind ?domain (sub-string (+ (str-index "@" ?address) 1) (str-length ?address) ?address))
  (assert (label (id ?id) (text (format nil "%05d: %s at %s" ?id ?name ?domain)))))
