;; Miss Manners: seat guests so that neighbours differ in sex and share a hobby, by depth-first search.

(deftemplate guest (slot name) (slot sex) (slot hobby))
(deftemplate last-seat (slot seat))
(deftemplate stage (slot name))
(deftemplate tally (slot next))
(deftemplate seating (slot id) (slot parent) (slot seat) (slot name) (slot copied))
(deftemplate path (slot id) (slot name) (slot seat))
(deftemplate tried (slot id) (slot name) (slot hobby))
(deftemplate place (slot name) (slot seat))

(defrule seat-first
  ?stage <- (stage (name start))
  (guest (name ?name))
  ?tally <- (tally (next ?id))
  =>
  (assert (seating (id ?id) (parent 0) (seat 1) (name ?name) (copied yes)))
  (assert (path (id ?id) (name ?name) (seat 1)))
  (modify ?tally (next (+ ?id 1)))
  (modify ?stage (name choose)))

(defrule seat-next
  ?stage <- (stage (name choose))
  (seating (id ?parent) (seat ?seat) (name ?left) (copied yes))
  (guest (name ?left) (sex ?sex) (hobby ?hobby))
  (guest (name ?right) (sex ~?sex) (hobby ?hobby))
  ?tally <- (tally (next ?id))
  (not (path (id ?parent) (name ?right)))
  (not (tried (id ?parent) (name ?right) (hobby ?hobby)))
  =>
  (assert (seating (id ?id) (parent ?parent) (seat (+ ?seat 1)) (name ?right) (copied no)))
  (assert (path (id ?id) (name ?right) (seat (+ ?seat 1))))
  (assert (tried (id ?parent) (name ?right) (hobby ?hobby)))
  (modify ?tally (next (+ ?id 1)))
  (modify ?stage (name copy)))

(defrule copy-path
  (declare (salience 1))
  (stage (name copy))
  (seating (id ?id) (parent ?parent) (copied no))
  (path (id ?parent) (name ?name) (seat ?seat))
  (not (path (id ?id) (name ?name)))
  =>
  (assert (path (id ?id) (name ?name) (seat ?seat))))

(defrule path-copied
  ?stage <- (stage (name copy))
  ?seating <- (seating (copied no))
  =>
  (modify ?seating (copied yes))
  (modify ?stage (name check)))

(defrule all-seated
  (declare (salience 1))
  ?stage <- (stage (name check))
  (last-seat (seat ?last))
  (seating (seat ?last))
  =>
  (modify ?stage (name report)))

(defrule carry-on
  ?stage <- (stage (name check))
  =>
  (modify ?stage (name choose)))

(defrule report
  (stage (name report))
  (last-seat (seat ?last))
  (seating (id ?id) (seat ?last))
  ?path <- (path (id ?id) (name ?name) (seat ?seat))
  =>
  (retract ?path)
  (assert (place (name ?name) (seat ?seat))))
