;; Arithmetic in deffunctions: loops, branches and recursion.

(deftemplate number (slot value))
(deftemplate summary (slot value) (slot prime) (slot steps) (slot divisor) (slot fibonacci))

(deffunction prime (?n)
  (loop-for-count (?divisor 2 (integer (sqrt ?n)))
    (if (= (mod ?n ?divisor) 0) then (return FALSE)))
  TRUE)

(deffunction collatz-steps (?n)
  (bind ?steps 0)
  (while (> ?n 1)
    (bind ?n (if (evenp ?n) then (div ?n 2) else (+ (* 3 ?n) 1)))
    (bind ?steps (+ ?steps 1)))
  ?steps)

(deffunction common-divisor (?a ?b)
  (if (= ?b 0) then ?a else (common-divisor ?b (mod ?a ?b))))

(deffunction fibonacci (?n)
  (if (< ?n 2) then ?n else (+ (fibonacci (- ?n 1)) (fibonacci (- ?n 2)))))

(defrule summarise
  (number (value ?n))
  =>
  (assert (summary (value ?n) (prime (prime ?n)) (steps (collatz-steps ?n))
                   (divisor (common-divisor ?n 5040)) (fibonacci (fibonacci (mod ?n 12))))))
