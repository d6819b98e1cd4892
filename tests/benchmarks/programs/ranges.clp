;; Joins on inequalities alone: which shift was on duty for each incident?

(deftemplate shift (slot id) (slot start) (slot end))
(deftemplate incident (slot id) (slot time))
(deftemplate on-duty (slot incident) (slot shift))

(defrule on-duty
  (shift (id ?shift) (start ?start) (end ?end))
  (incident (id ?incident) (time ?time&:(>= ?time ?start)&:(< ?time ?end)))
  =>
  (assert (on-duty (incident ?incident) (shift ?shift))))

(defrule unattended
  (incident (id ?incident) (time ?time))
  (not (shift (start ?start&:(<= ?start ?time)) (end ?end&:(> ?end ?time))))
  =>
  (assert (on-duty (incident ?incident) (shift nobody))))
