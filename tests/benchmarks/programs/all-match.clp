;; A statement for each customer, from queries that visit every sale.

(deftemplate customer (slot id))
(deftemplate sale (slot id) (slot customer) (slot amount))
(deftemplate statement (slot customer) (slot total) (slot large-sales))

(defrule statement
  (customer (id ?id))
  =>
  (bind ?total 0)
  (do-for-all-facts ((?sale sale)) (= ?sale:customer ?id)
    (bind ?total (+ ?total ?sale:amount)))
  (bind ?large (find-all-facts ((?sale sale)) (and (> ?sale:amount 400) (= ?sale:customer ?id))))
  (assert (statement (customer ?id) (total ?total) (large-sales (length$ ?large)))))
