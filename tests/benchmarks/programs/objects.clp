; A warehouse of instances: rules join orders to products and couriers, and change their slots.
(deftemplate limit (slot value))
(deftemplate shipped (slot courier) (slot total))

(defclass PRODUCT (is-a USER) (slot code) (slot stock) (slot price) (slot sold (default 0)))
(defclass COURIER (is-a USER) (slot zone) (slot total (default 0)))
(defclass ORDER (is-a USER) (slot product) (slot amount) (slot zone) (slot state (default new)) (slot cost))
(defclass RUSH-ORDER (is-a ORDER) (slot fee (default 5)))
(defclass DESK (is-a USER) (slot taken (default 0)))

(defrule open
  (limit)
  =>
  (loop-for-count (?n 0 49) (make-instance of PRODUCT (code ?n) (stock 20) (price (+ 1 (mod (* 7 ?n) 30)))))
  (loop-for-count (?n 0 9) (make-instance of COURIER (zone ?n)))
  (make-instance of DESK))

(defrule take
  (declare (salience -1))
  (limit (value ?limit))
  ?desk <- (object (is-a DESK) (taken ?n&:(< ?n ?limit)))
  =>
  (modify-instance ?desk (taken (+ ?n 1)))
  (if (= 0 (mod ?n 4))
   then (make-instance of RUSH-ORDER (product (mod ?n 50)) (amount 1) (zone (mod ?n 10)))
   else (make-instance of ORDER (product (mod (* 3 ?n) 50)) (amount (+ 1 (mod ?n 7))) (zone (mod ?n 10)))))

(defrule restock
  (object (is-a ORDER) (state new) (product ?code) (amount ?amount))
  ?product <- (object (is-a PRODUCT) (code ?code) (stock ?stock&:(< ?stock ?amount)))
  =>
  (send ?product put-stock (+ ?stock 20)))

(defrule reserve
  ?order <- (object (is-a ORDER) (state new) (product ?code) (amount ?amount))
  ?product <- (object (is-a PRODUCT) (code ?code) (price ?price) (stock ?stock&:(>= ?stock ?amount)))
  =>
  (modify-instance ?order (state reserved) (cost (* ?price ?amount)))
  (modify-instance ?product (stock (- ?stock ?amount)) (sold (+ (send ?product get-sold) ?amount))))

(defrule surcharge
  (declare (salience 1))
  ?order <- (object (is-a RUSH-ORDER) (state reserved) (fee ?fee))
  =>
  (send ?order put-cost (+ ?fee (send ?order get-cost))))

(defrule ship
  ?order <- (object (is-a ORDER) (state reserved) (zone ?zone) (cost ?cost))
  ?courier <- (object (is-a COURIER) (zone ?zone))
  =>
  (send ?courier put-total (+ ?cost (send ?courier get-total)))
  (unmake-instance ?order))

(defrule report
  (declare (salience -2))
  (limit)
  =>
  (do-for-all-instances ((?c COURIER)) TRUE (assert (shipped (courier ?c:zone) (total ?c:total)))))
