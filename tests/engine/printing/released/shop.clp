(defglobal ?*sold* = 0 ?*vat* = 0.2)
(deftemplate order (slot id (default ?NONE)) (slot class (default plain)) (slot unit-price (type NUMBER))
  (multislot extras (default gift wrap)) (slot paid? (allowed-values FALSE TRUE)))
(deftemplate fact (slot object) (slot self))
(deffacts z-first (order (id 1) (unit-price 2.5)) (order (id 2) (class rush) (unit-price 40) (extras)))
(deffacts a-second (queue 1 2) (limit 10) (limit 99 ignored) (fact (self "it's \"odd\"")))
(deffunction total (?price $?extras)
  (bind ?sum (* ?price (+ 1 ?*vat*)))
  (foreach ?extra ?extras (if (eq ?extra gift) then (bind ?sum (+ ?sum ?extra-index))))
  ?sum)
(deffunction note (?id) (assert (noted ?id (mod -7 ?id) (div -7 ?id))))
(defrule run
  (declare (salience 5))
  (limit ?limit)
  ?order <- (order (id ?id) (class plain|rush) (unit-price ?price&:(< ?price ?limit))
    (paid? FALSE) (extras $?e))
  =>
  (modify ?order (paid? TRUE) (extras ?e card))
  (bind ?*sold* (+ ?*sold* 1))
  (printout t ?id " costs " (total ?price ?e) " with " ?e " " nil crlf))
(defrule too-dear?
  (order (id ?id) (class ~plain) (unit-price ?p&:(> ?p 10)) (extras))
  (not (noted ?id $?))
  =>
  (note ?id)
  (switch ?id (case 1 then (printout t one)) (default (loop-for-count (?i 2) (printout t ?i ?*sold*)))))
(defrule Order
  (order (id ?id) (unit-price ?price) (extras ?first ~?first $?))
  =>
  (format t "%3d%% %-6s|%.2f%n" ?id ?first ?price))
(defrule grow
  ?f <- (queue ?first $?rest&:(< (length$ ?rest) 3))
  (fact (self ?text))
  =>
  (retract ?f)
  (if (length$ (create$)) then (printout t "0 is true: " (upcase ?text) crlf))
  (assert (queue (+ ?first 1) ?rest (nth$ 1 ?rest))))
