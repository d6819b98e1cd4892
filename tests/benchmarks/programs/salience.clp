;; Three queues share one server. The salience of each is worked out again before every firing.

(deftemplate job (slot queue) (slot position) (slot minutes))
(deftemplate head (slot queue) (slot position))
(deftemplate served (slot queue) (slot position) (slot at))

(defglobal ?*clock* = 0 ?*print* = 0 ?*scan* = 0 ?*copy* = 0)

;; The longer a queue has waited, the sooner it is served. No two ranks give the same salience.
(deffunction urgency (?last-served ?rank)
  (+ (* 3 (min 1000 (- ?*clock* ?last-served))) ?rank))

(deffunction serve (?head ?queue ?position ?minutes)
  (assert (served (queue ?queue) (position ?position) (at ?*clock*)))
  (modify ?head (position (+ ?position 1)))
  (bind ?*clock* (+ ?*clock* ?minutes)))

(defrule start
  (declare (salience 10000))
  =>
  (set-salience-evaluation every-cycle))

(defrule print
  (declare (salience (+ 30 (urgency ?*print* 2))))
  ?head <- (head (queue print) (position ?position))
  (job (queue print) (position ?position) (minutes ?minutes))
  =>
  (bind ?*print* (serve ?head print ?position ?minutes)))

(defrule scan
  (declare (salience (urgency ?*scan* 1)))
  ?head <- (head (queue scan) (position ?position))
  (job (queue scan) (position ?position) (minutes ?minutes))
  =>
  (bind ?*scan* (serve ?head scan ?position ?minutes)))

(defrule copy
  (declare (salience (urgency ?*copy* 0)))
  ?head <- (head (queue copy) (position ?position))
  (job (queue copy) (position ?position) (minutes ?minutes))
  =>
  (bind ?*copy* (serve ?head copy ?position ?minutes)))
