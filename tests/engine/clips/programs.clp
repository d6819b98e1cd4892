;; Each section is run as a batch file, here and in real CLIPS, and must print the same.

;;; values of control forms
(println (if FALSE then 1) (if TRUE then) (if 0 then a else b) (if "FALSE" then a else b) (if 1 then 2 else))
(println (while FALSE) (progn) (progn 1 2) (loop-for-count 2 do 1) (while TRUE (break)))
(println (progn$ (?x (create$ a b)) ?x-index) (foreach ?x (create$) 1) (progn$ (create$ 1 2) 3))
(println "[" (foreach ?x (create$ 1 2) (if (= ?x 2) then (break)) ?x) "]")
(println (switch 1 (case 2 then 3)) (switch 1 (case 1 then)) (switch 1.0 (case 1 then a) (default b)))
(println (and 1 2) (or FALSE FALSE) (not 0) (and FALSE (println never)) (or 1 (println never)))

;;; bind
(defglobal ?*g* = (+ 1 2) ?*m* = (create$ ?*g* x))
(println (bind ?x 1 2) (bind ?x) (bind ?*g* a b) (bind ?*g*) ?*m* (create$ $?*m* 3))
(deffunction restore (?a $?b) (bind ?a 5) (print ?a) (bind ?a) (create$ ?a $?b))
(println (restore 1 (create$ 2 3) 4))
(deffunction order (?a) (create$ ?a (bind ?a 2) ?a (+ ?a (bind ?a 10) ?a)))
(println (order 1))

;;; arithmetic on variables
(deffunction show (?a ?b)
  (println (+ ?a ?b) " " (- ?a ?b) " " (* ?a ?b) " " (/ ?a ?b) " " (+ ?a ?b 0.5) " " (* 2 ?a ?b) " "
           (= ?a ?b) (<> ?a ?b) (< ?a ?b) (>= ?a ?b 0) (eq ?a ?b) (neq ?a ?b 1) (eq (+ ?a 0) ?a) (eq (* ?a 1.0) ?b)
           (> (+ ?a ?b) 0) (= (if (> ?a 1) then ?a else (+ ?b 1)) 2) (integerp (- ?a ?b))))
(foreach ?a (create$ 0 1 1.0 2.0 -0.0 2.5 1073741823 9223372036854775807 -9223372036854775807 1e308)
  (foreach ?b (create$ 1 1.0 -3 0.5 4611686018427387904) (show ?a ?b)))

;;; integers and multifields in variables
(deffunction show (?a ?b ?m)
  (println (mod ?a ?b) " " (div ?a (+ ?b 0)) " " (abs ?a) " " (max ?a ?b) " " (min (* 1 ?a) (* 1 ?b)) " "
           (nth$ (integer ?a) (rest$ ?m)) (first$ ?m) (length$ ?m) (integerp (mod (length$ ?m) 2))))
(foreach ?a (create$ 0 1 2 7 -7 2.0 -2.5) (foreach ?b (create$ 2 -2 2.0) (show ?a ?b (subseq$ (create$ a b c) 1 (integer ?a)))))

;;; return and break
(deffunction first-even ($?xs) (foreach ?x ?xs (if (evenp ?x) then (return ?x))) none)
(deffunction nothing () (return))
(deffunction empty ())
(deffunction within (?x) (switch (> ?x 0) (case TRUE then (return early))) (+ ?x 1))
(println (first-even 1 4 6) (first-even) "[" (nothing) "]" (empty) (within 1) (within -5))
(loop-for-count (?i 1 3) (loop-for-count (?j 1 3) (if (> ?j ?i) then (break)) (print ?i ?j " ")))
(deffunction count-down (?n) (while (> (bind ?n (- ?n 1)) 0) do (print ?n)))
(count-down 4)

;;; recursion and redefinition
(deffunction odd (?n))
(deffunction even (?n) (if (= ?n 0) then TRUE else (odd (- ?n 1))))
(deffunction odd (?n) (if (= ?n 0) then FALSE else (even (- ?n 1))))
(println (even 1000) (odd 7))
(deffunction inner (?x) (+ ?x 1))
(deffunction outer (?x) (inner ?x))
(println (outer 1))
(deffunction inner (?x) (+ ?x 2))
(println (outer 1))

;;; a remembered result tells values apart, and follows a global
(defglobal ?*step* = 1)
(deffunction kind (?x) (create$ (type ?x) ?x (stringp ?x) (floatp ?x) (integerp ?x) (symbolp ?x)))
(deffunction next (?x) (create$ (+ ?x ?*step*) (+ ?x ?x) (* ?x ?x) (- ?x ?x) (/ ?x ?x)))
(foreach ?x (create$ 1 1.0 a "a" 0.0 -0.0 1 1.0) (println (kind ?x)))
(println (next 1))
(bind ?*step* 5)
(println (next 1))

;;; printout prints as it goes
(deffunction loud (?x) (printout t "<" ?x ">") ?x)
(printout t a (loud 1) b (loud 2) crlf)
(printout nil (loud 3))
(foreach ?channel (create$ t nil) (printout ?channel c (loud 4) tab (create$ "s" 1.0) crlf))

;;; expand$ and funcall
(deffunction all ($?x) ?x)
(deffunction two (?a ?b) (- ?a ?b))
(println (+ 1 (expand$ (create$ 1 2))) (all (expand$ (create$ 1 2)) 3) (two (expand$ (create$ 5 2))))
(println (and (expand$ (create$ 1 FALSE))) (funcall + 1 2) (funcall "str-cat" 1 2) (funcall two 4 1) (funcall not 1))
(set-sequence-operator-recognition TRUE)
(deffunction spread ($?x) (two $?x))
(println (spread 9 1))

;;; sort
(deffunction after (?a ?b) (print ?a - ?b " ") (> ?a ?b))
(println (sort after 5 3 (create$ 4 1) 2 7 6) (sort <) (sort >= 1 1.0 2 2.0) (sort > 1 1.0 2 2.0 1 0))

;;; eval, build and assert-string
(println (eval "(+ 1 2)") (eval "abc") (eval abc) (build "(deffunction made (?x) (* 2 ?x))") (build "(other)"))
(println (made 4) (assert-string "(z (+ 1 2) \"s\")"))
(build "(defrule late (z ?x ?) => (println late ?x))")
(run)
(println (check-syntax "(defrule x =>)") (check-syntax "(+ 1 2) 3") (check-syntax "abc") (get-defrule-list))

;;; a rule that builds and removes rules
(defrule learn (lesson ?x) => (build (str-cat "(defrule know-" ?x " (ask " ?x ") => (println known " ?x "))")))
(defrule forget (declare (salience -1)) (ask b) => (undefrule know-b) (assert (ask a)))
(assert (ask b) (lesson a) (lesson b))
(run)
(rules)

;;; assert
(deftemplate t (slot a) (multislot m))
(deffunction nothing () (return))
(deffunction pair () (create$ x y))
(println (assert (a)) (assert (a)) (assert (a) (b)) (assert (c (nothing) 1 =(+ 1 2) (pair) (create$))))
(assert (t (m (progn (print 2) 2) (pair)) (a (progn (print 1) 1))) (t (a (nothing))) (d (assert (e))))
(facts)

;;; modify, duplicate and retract
(deftemplate t (slot a) (multislot m))
(assert (t (a 1)) (t (a 2) (m x)))
(println (modify 1 (a 1)) (modify 1 (m p (create$ q r))) (duplicate 1 (a 3)) (duplicate 1 (a 3)) (modify (+ 1 1) (m)))
(println (modify 3 (a 1)) (modify 1))
(facts)
(defrule twice ?f <- (t (a 2)) => (modify ?f (a 20)) (modify ?f (m z)) (duplicate ?f (a 21)) (println ?f))
(defrule gone ?f <- (t (a 21)) => (modify ?f (a 22)) (retract ?f) (retract ?f))
(defrule rebound ?f <- (t (a 1)) => (bind ?f (assert (t (a 50)))) (modify ?f (a 51)))
(run)
(facts)
(retract *)
(facts)

;;; derived defaults
(deftemplate t (slot a (type INTEGER)) (slot b (type FLOAT) (range 2.0 5.0))
  (multislot c (cardinality 2 3) (type STRING)) (slot d (allowed-values 3 x)) (slot e (type NUMBER))
  (slot f (type FACT-ADDRESS)) (slot g (range 1 ?VARIABLE)) (slot h (allowed-strings "a" "b"))
  (slot i (type INSTANCE-NAME)) (slot j (type INTEGER) (range ?VARIABLE 7)) (slot k (allowed-integers 4 5))
  (slot l (type LEXEME) (allowed-strings "q")) (slot n (type SYMBOL) (allowed-symbols z y) (default ?DERIVE))
  (slot o (type NUMBER) (allowed-numbers 3.5 2)) (slot p (type FLOAT INTEGER) (range 1.5 9)))
(assert (t))
(facts)

;;; defaults from allowed values of one type
(deftemplate t (slot a (allowed-values 1 2)) (slot b (allowed-values "a" 2)) (slot c (allowed-values 2.5 "x")))
(assert (t))
(facts)

;;; static and dynamic defaults
(defglobal ?*n* = 1)
(deftemplate t (slot once (default (gensym))) (slot each (default-dynamic (gensym))) (slot id (default ?NONE))
  (multislot m (default a (create$ b ?*n*))) (slot now (default-dynamic ?*n*)))
(deffacts start (t (id 1)) (t (id (+ 1 ?*n*))))
(reset)
(bind ?*n* 7)
(assert (t (id 3)))
(facts)
(reset)
(facts)

;;; queries
(deftemplate p (slot n) (multislot tags))
(deftemplate q (slot n))
(assert (p (n 1) (tags a b)) (q (n 2)) (p (n 3)) (o 1 2))
(println (any-factp ((?f p)) (> ?f:n 2)) (any-factp ((?f p)) (> ?f:n 5)) (find-fact ((?f p q)) (= ?f:n 2)))
(println (find-all-facts ((?f q p) (?g p)) (< ?f:n ?g:n)) (find-fact ((?f p)) FALSE))
(println (do-for-fact ((?f p)) TRUE ?f:tags) (do-for-all-facts ((?f p)) TRUE ?f:n) (do-for-all-facts ((?f p)) FALSE 1))
(println (do-for-fact ((?f o)) TRUE ?f:implied) "[" (do-for-all-facts ((?f p)) TRUE (break)) "]")
(do-for-all-facts ((?f (sym-cat q))) TRUE (println ?f:n))
(do-for-all-facts ((?f p)) (any-factp ((?g q)) (> ?g:n ?f:n)) (println ?f))
(deffunction lookup (?n) (do-for-all-facts ((?f p)) (eq ?f:n ?n) (return ?f)) none)
(println (lookup 3) (lookup 4))

;;; queries that change the facts
(deftemplate p (slot n))
(assert (p (n 1)) (p (n 2)))
(do-for-all-facts ((?f p)) TRUE (modify ?f (n (+ ?f:n 10))) (print ?f:n " "))
(do-for-all-facts ((?f p)) (< ?f:n 40) (assert (p (n (+ ?f:n 10)))) (print ?f " "))
(delayed-do-for-all-facts ((?f p)) (> ?f:n 40) (assert (p (n (+ ?f:n 10)))) (print ?f " "))
(do-for-all-facts ((?f p) (?g p)) (> ?g:n (+ ?f:n 30)) (print ?f ?g) (retract ?g))
(delayed-do-for-all-facts ((?f p) (?g p)) TRUE (print ?f ?g) (retract ?f))
(facts)

;;; field constraints
(deftemplate t (slot a) (multislot m))
(deffacts start (n 1) (n 2) (n 3) (n 2.0) (n x) (t (a 1) (m)) (t (a 2) (m 1 2 3)) (l 1 2 1 2))
(defrule either (n ?x&1|3) => (println either ?x))
(defrule binds-tighter (n ?x&~1&~2|1) => (println tighter ?x))
(defrule value (n ?x&:(numberp ?x)) (n =(+ ?x 1)) => (println value ?x))
(defrule not-value (t (a ?a)) (n ?y&~=(+ ?a 1)&:(integerp ?y)) => (println not-value ?a ?y))
(defrule bound-or (t (a ?a)) (n ?a|x) => (println bound-or ?a))
(defrule empty (t (m) (a ?a)) => (println empty ?a))
(defrule inside (t (m $? ?x $?rest&:(> (length$ ?rest) 0))) => (println inside ?x $?rest))
(defrule halves (l $?h $?h) => (println halves ?h))
(defrule differ (l $?a&:(= (length$ ?a) 1) $?b&~$?a) => (println differ ?a ?b))
(defrule loops (t (m $?m)) (test (any-factp ((?f n)) (eq ?f:implied (first$ ?m)))) => (println ?m))
(reset)
(run)

;;; conditional elements
(deffacts start (a 1) (a 2) (b 1) (c 1 2) (d))
(defrule one-of (or ?f <- (a ?x) (and ?f <- (b ?x) (d))) => (println one-of ?f ?x))
(defrule all (forall (b ?x) (a ?x)) => (println all))
(defrule some (exists (a ?x) (b ?x)) (c ?x ?) => (println some ?x))
(defrule none (a ?x) (not (or (b ?x) (c ?x ?))) => (println none ?x))
(defrule mixed (or (a ?x) (c $?x)) => (assert (got ?x end)))
(defrule address ?f <- (d) (not (seen ?f)) => (assert (seen ?f)))
(defrule supported (logical (d) (b ?x)) (a 2) => (assert (held ?x)))
(reset)
(run)
(facts)
(retract 5)
(facts)

;;; a rule's variables outlast changes to its facts
(deftemplate t (slot a) (multislot m))
(defrule r ?f <- (t (a ?a&1) (m $?m)) ?g <- (t (a ?b)) (test (neq ?f ?g))
  => (modify ?f (a 5) (m z)) (println ?a ?m (eq ?f ?g) (eq ?f ?f ?f)) (retract ?g) (println ?b ?g))
(assert (t (a 1) (m x y)) (t (a 2)))
(run)

;;; return among the actions of a rule in MAIN
(defrule one (declare (salience 1)) => (println one) (if TRUE then (return 5)) (println never))
(defrule two => (println two (get-focus-stack)))
(reset)
(run)
(println ended)
(run)

;;; globals in modules
(defmodule A (export defglobal x))
(defglobal A ?*x* = 1 ?*y* = 2)
(defmodule B (import A defglobal ?ALL) (export ?ALL))
(defglobal ?*y* = (+ ?*x* 10))
(defmodule C (import B ?ALL))
(deffunction show () (println ?*x* " " ?*y*))
(bind ?*x* 5)
(show)
(reset)
(set-current-module C)
(show)

;;; a test that reads a global sees it reset
(defglobal ?*on* = TRUE)
(defrule r (test (eq ?*on* TRUE)) => (println fired) (bind ?*on* FALSE))
(reset)
(run)
(reset)
(run)

;;; an assert whose logical support has gone
(defrule r (logical ?f <- (a)) => (retract ?f) (println (assert (b))))
(assert (a))
(run)
(facts)

;;; a global's first value may assert a fact
(defglobal ?*f* = (assert (made)))
(deffacts d (x ?*f*))
(defrule r (made) (not (other)) => (println ?*f*))
(reset)
(run)
(facts)

;;; salience
(defglobal ?*high* = 10)
(defrule low (declare (salience (- 0 ?*high*))) => (println low))
(defrule high "a comment" (declare (salience ?*high*) (auto-focus FALSE)) => (println high))
(defrule middle => (println middle))
(agenda)
(run)

;;; modules
(defmodule MAIN (export deftemplate shared) (export deffunction ?ALL) (export defglobal ?ALL))
(deftemplate shared (slot n))
(defglobal ?*g* = main)
(deffunction who () main)
(deffacts start (shared (n 1)) (own main))
(defrule go => (focus A B))
(defmodule A (import MAIN ?ALL) (export ?ALL))
(deffacts start (own a))
(defrule see (shared (n ?n)) (own ?x) => (println A ?n ?x (who) ?*g* (get-current-module)))
(defrule leave (declare (salience -1)) => (return) (println never))
(defrule left (declare (salience -2)) => (println left))
(defmodule B (import A deftemplate ?ALL))
(deffunction who () b)
(defglobal B ?*g* = b)
(defrule see (own ?x) (shared) => (println B ?x (who) ?*g*) (assert (shared (n 2))))
(defmodule C (import MAIN deftemplate shared))
(defrule C::alarm (declare (auto-focus TRUE)) (shared (n 2)) => (println alarm (get-focus-stack)))
(defrule MAIN::last (declare (salience -5)) (own ?x) => (println last ?x))
(watch focus)
(reset)
(run)
(facts *)
(println (get-current-module))

;;; clear
(deftemplate t (slot a))
(defglobal ?*g* = 1)
(defrule r (t (a ?a)) => (println old ?a))
(assert (t (a 1)))
(deffunction f () old)
(println (f))
(clear)
(deftemplate t (slot b))
(deffunction f () new)
(println (f))
(defglobal ?*g* = 2)
(defrule s (t (b ?b)) => (println new ?b ?*g*))
(println (assert (t (b 2))))
(run)

;;; constructs defined again
(deftemplate t (slot a))
(deftemplate t (slot b))
(deffacts one (n 1))
(deffacts two (n 2))
(deffacts one (n 3))
(defrule r (n ?x) => (println old ?x))
(defrule r (n ?x) => (println new ?x))
(defglobal ?*a* = 1 ?*b* = ?*a*)
(defglobal ?*a* = 2)
(println ?*a* ?*b* (assert (t (b 1))))
(reset)
(run)
(undefrule r)
(undeftemplate t)
(deftemplate t (slot c))
(assert (t (c 1)))
(facts)

;;; reset and run among a rule's actions
(defglobal ?*n* = 0)
(set-reset-globals FALSE)
(deffacts start (go))
(defrule again ?f <- (go) => (bind ?*n* (+ ?*n* 1)) (println ?*n*) (if (< ?*n* 3) then (reset) (run)) (retract ?f))
(reset)
(run)
(facts)

;;; watched globals and deffunctions
(defglobal ?*a* = 1)
(deffunction set (?x $?more) (bind ?*a* ?x))
(watch globals)
(watch deffunctions)
(set (create$ 1 "a") 2 3)
(reset)
(unwatch all)
(set 4)

;;; tokens
(println (create$ "a\nb\"\\" a<b <c a:b 1e 1e5 +5 1.e2 .5 - + [a] a?b $a 1abc 007 -0 é))
(assert (a;comment
  "two
lines"b))
(facts)
