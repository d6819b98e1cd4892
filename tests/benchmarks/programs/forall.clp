;; Students sit exams, and graduate once they have passed every course of their degree.

(deftemplate student (slot id) (slot degree))
(deftemplate requires (slot degree) (slot course))
(deftemplate exam (slot student) (slot course) (slot mark))
(deftemplate passed (slot student) (slot course))
(deftemplate graduate (slot student))

(defrule pass
  ?exam <- (exam (student ?student) (course ?course) (mark ?mark&:(>= ?mark 50)))
  =>
  (retract ?exam)
  (assert (passed (student ?student) (course ?course))))

(defrule graduate
  (student (id ?student) (degree ?degree))
  (forall (requires (degree ?degree) (course ?course))
          (passed (student ?student) (course ?course)))
  =>
  (assert (graduate (student ?student))))
