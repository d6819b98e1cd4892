;; Keeps many facts, all of which wait in a join.

(deftemplate limit (slot value))
(deftemplate reading (slot sensor) (slot minute) (slot kind) (slot level))
(deftemplate inspect (slot sensor))
(deftemplate finding (slot minute) (slot level))

(defrule record
  (limit (value ?limit))
  =>
  (loop-for-count (?n 0 (- ?limit 1))
    (assert (reading (sensor (mod ?n 1000)) (minute (div ?n 1000)) (kind plain) (level (mod (* ?n 7) 4999)))))
  (assert (inspect (sensor 7))))

(defrule inspect
  (inspect (sensor ?sensor))
  (reading (sensor ?sensor) (minute ?minute) (level ?level))
  =>
  (assert (finding (minute ?minute) (level ?level))))
