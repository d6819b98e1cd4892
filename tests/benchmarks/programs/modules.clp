;; Each order passes through three modules, which MAIN puts on the focus stack.

(defmodule MAIN (export deftemplate ?ALL))

(deftemplate request (slot id) (slot product) (slot quantity))
(deftemplate product (slot name) (slot price) (slot stock))
(deftemplate order (slot id) (slot product) (slot quantity) (slot state (default new)) (slot total))
(deftemplate outcome (slot id) (slot verdict) (slot total))

(defrule take-request
  ?request <- (request (id ?id) (product ?product) (quantity ?quantity))
  =>
  (retract ?request)
  (assert (order (id ?id) (product ?product) (quantity ?quantity)))
  (focus STOCK PRICING DISPATCH))

(defmodule STOCK (import MAIN deftemplate ?ALL))

(defrule reserve
  ?order <- (order (state new) (product ?name) (quantity ?quantity))
  ?product <- (product (name ?name) (stock ?stock&:(>= ?stock ?quantity)))
  =>
  (modify ?order (state reserved))
  (modify ?product (stock (- ?stock ?quantity))))

(defrule sold-out
  (declare (salience -1))
  ?order <- (order (state new))
  =>
  (modify ?order (state refused)))

(defmodule PRICING (import MAIN deftemplate ?ALL))

(defrule price
  ?order <- (order (state reserved) (product ?name) (quantity ?quantity))
  (product (name ?name) (price ?price))
  =>
  (modify ?order (state priced) (total (* ?price ?quantity))))

(defmodule DISPATCH (import MAIN deftemplate ?ALL))

(defrule send
  ?order <- (order (id ?id) (state priced) (total ?total))
  =>
  (retract ?order)
  (assert (outcome (id ?id) (verdict sent) (total ?total)))
  (return))

(defmodule COMPLAINTS (import MAIN deftemplate ?ALL))

(defrule apologise
  (declare (auto-focus TRUE))
  ?order <- (order (id ?id) (state refused))
  =>
  (retract ?order)
  (assert (outcome (id ?id) (verdict refused) (total 0))))
