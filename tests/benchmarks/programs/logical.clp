;; Alarms that last only while the readings support them.

(deftemplate sensor (slot id) (slot room) (slot value))
(deftemplate room (slot id) (slot floor))
(deftemplate update (slot time) (slot sensor) (slot value))
(deftemplate hot (slot sensor) (slot room))
(deftemplate alarm (slot level) (slot place))

(defrule apply-update
  (declare (salience -10))
  ?clock <- (clock ?now)
  ?update <- (update (time ?now) (sensor ?id) (value ?value))
  ?sensor <- (sensor (id ?id))
  =>
  (retract ?clock ?update)
  (assert (clock (+ ?now 1)))
  (modify ?sensor (value ?value)))

(defrule too-hot
  (logical (sensor (id ?id) (room ?room) (value ?value&:(> ?value 60))))
  =>
  (assert (hot (sensor ?id) (room ?room))))

(defrule room-alarm
  (logical (hot (room ?room)))
  =>
  (assert (alarm (level room) (place ?room))))

(defrule floor-alarm
  (logical (alarm (level room) (place ?room)))
  (room (id ?room) (floor ?floor))
  =>
  (assert (alarm (level floor) (place ?floor))))

(defrule all-clear
  (logical (room (id ?room)) (not (hot (room ?room))))
  =>
  (assert (alarm (level none) (place ?room))))
