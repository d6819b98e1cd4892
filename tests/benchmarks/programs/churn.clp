;; Asserts many facts, all live at once, and then retracts them.

(deftemplate limit (slot value))
(deftemplate record (slot id) (slot group) (slot kind) (slot weight))

(defrule make
  (limit (value ?limit))
  =>
  (loop-for-count (?n 1 ?limit)
    (assert (record (id ?n) (group (mod ?n 100)) (kind plain) (weight (* ?n 2))))))

(defrule discard
  ?record <- (record (kind plain))
  =>
  (retract ?record))
