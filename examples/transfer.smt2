; Money moves from one account to another, one unit at a time. None is lost.
(set-logic HORN)
(declare-fun accounts (Int Int Int) Bool)
(assert (forall ((total Int)) (=> (>= total 0) (accounts total 0 total))))
(assert (forall ((from Int) (to Int) (total Int))
  (=> (and (accounts from to total) (> from 0)) (accounts (- from 1) (+ to 1) total))))
(assert (forall ((from Int) (to Int) (total Int))
  (=> (and (accounts from to total) (= from 0) (distinct to total)) false)))
(check-sat)
