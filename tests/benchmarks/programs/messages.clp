; Accounts that send each other money, through handlers of all four types and a generic function.
(deftemplate limit (slot value))
(deftemplate turn (slot done) (slot account))
(deftemplate balance (slot account) (slot amount))

(defclass ACCOUNT (is-a USER) (slot number) (slot balance (default 1000)) (slot moves (default 0)) (slot next))
(defclass SAVINGS (is-a ACCOUNT) (slot refused (default 0)))
(defclass BUSINESS (is-a ACCOUNT) (slot largest (default 0)))

(defmethod fee ((?from ACCOUNT) (?amount INTEGER)) 0)
(defmethod fee ((?from BUSINESS) (?amount INTEGER (> ?amount 20))) (+ 1 (call-next-method)))

(defmessage-handler ACCOUNT add (?amount) (bind ?self:balance (+ ?self:balance ?amount)) TRUE)
(defmessage-handler ACCOUNT add after (?amount) (bind ?self:moves (+ ?self:moves 1)))
(defmessage-handler BUSINESS add before (?amount) (bind ?self:largest (max ?self:largest ?amount)))
(defmessage-handler SAVINGS add around (?amount)
  (if (>= (+ (send ?self get-balance) ?amount) 900)
   then (call-next-handler)
   else (bind ?self:refused (+ ?self:refused 1)) FALSE))
(defmessage-handler ACCOUNT pay (?amount)
  (if (send ?self add (- 0 ?amount (fee ?self ?amount))) then (send ?self:next add ?amount))
  ?self:next)

(defrule open
  (limit)
  =>
  (bind ?first (instance-address (make-instance of ACCOUNT (number 0))))
  (bind ?account ?first)
  (loop-for-count (?n 30)
    (bind ?class (nth$ (+ 1 (mod ?n 3)) (create$ ACCOUNT SAVINGS BUSINESS)))
    (bind ?account (instance-address (make-instance of ?class (number ?n) (next ?account)))))
  (send ?first put-next ?account)
  (assert (turn (done 0) (account ?account))))

(defrule trade
  (limit (value ?limit))
  ?turn <- (turn (done ?done&:(< ?done ?limit)) (account ?account))
  =>
  (loop-for-count (?n ?done (+ ?done 99)) (bind ?account (send ?account pay (mod (* ?n ?n) 41))))
  (modify ?turn (done (+ ?done 100)) (account ?account)))

(defrule report
  (declare (salience -1))
  ?turn <- (turn)
  =>
  (retract ?turn)
  (do-for-all-instances ((?a ACCOUNT)) TRUE (assert (balance (account ?a:number) (amount ?a:balance)))))
