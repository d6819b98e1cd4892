(deffacts start (asking 2) (scores 0 end))
(defrule ask
  ?f <- (asking ?n&:(> ?n 0))
  ?g <- (scores ?first $?others ?last)
  =>
  (printout t "Number " ?n "? ")
  (retract ?f ?g)
  (assert (asking (- ?n 1)) (scores ?first ?others (read) ?last)))
(defrule report
  (logical (exists (asking 0)))
  (scores ? $?all ?)
  =>
  (printout t ?all " " (member$ 4 ?all) " " (str-compare a b) crlf))
(reset)
(run)
