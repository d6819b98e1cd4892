;; K nearest neighbours in CLIPS: the twin of knn.py, pattern for pattern.
;; Give it (item ID FEATURE... CLASS) for each row and (predict ID) for each unknown.

(defglobal ?*K* = 3)

;; Manhattan distance over size, color and shape. Each step in size counts a third.
(deffunction distance (?here ?there)
  (bind ?sizes (create$ small medium large))
  (bind ?steps (- (member$ (nth$ 1 ?here) ?sizes) (member$ (nth$ 1 ?there) ?sizes)))
  (+ (/ (abs ?steps) 3)
     (if (neq (nth$ 2 ?here) (nth$ 2 ?there)) then 1 else 0)
     (if (neq (nth$ 3 ?here) (nth$ 3 ?there)) then 1 else 0)))

(deffunction sorts-after (?a ?b)
  (> (str-compare (str-cat ?a) (str-cat ?b)) 0))

;; A tied vote goes to the class that sorts first.
(deffunction most-frequent (?classes)
  (bind ?winner nil)
  (bind ?record 0)
  (foreach ?label (sort sorts-after ?classes)
    (bind ?count (- (length$ ?classes) (length$ (delete-member$ ?classes ?label))))
    (if (> ?count ?record) then
      (bind ?winner ?label)
      (bind ?record ?count)))
  ?winner)

(defrule compare
  (item ?unknown $?here ?)
  (predict ?unknown)
  (item ?known $?there ?)
  (not (predict ?known))
  =>
  (assert (distance ?unknown ?known (distance ?here ?there) 1)))

(defrule demote
  ?farther <- (distance ?unknown ?known ?far ?rank)
  (distance ?unknown ~?known ?near ?rank)
  (test (>= ?far ?near))
  =>
  (retract ?farther)
  (assert (distance ?unknown ?known ?far (+ ?rank 1))))

(defrule drop
  (declare (salience 10))
  ?beyond <- (distance ? ? ? ?rank)
  (test (> ?rank ?*K*))
  =>
  (retract ?beyond))

(defrule collect0
  (declare (salience -10))
  (predict ?unknown)
  =>
  (assert (collect ?unknown)))

(defrule collect
  ?votes <- (collect ?unknown $?classes)
  ?near <- (distance ?unknown ?known ? ?)
  (item ?known $? ?label)
  =>
  (retract ?near ?votes)
  (assert (collect ?unknown ?classes ?label)))

(defrule predict
  (collect ?unknown $?classes)
  (not (distance ?unknown ? ? ?))
  =>
  (bind ?label (most-frequent ?classes))
  (assert (prediction ?unknown ?label))
  (printout t ?unknown " is predicted as in " ?label crlf))
