;; One fact, modified over and over.

(deftemplate counter (slot value) (slot total))
(deftemplate limit (slot value))

(defrule count
  (limit (value ?limit))
  ?counter <- (counter (value ?n&:(< ?n ?limit)) (total ?total))
  =>
  (modify ?counter (value (+ ?n 1)) (total (+ ?total ?n))))
