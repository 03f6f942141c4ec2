;; The jobs of jobs.loom. An object is an externref.
(module
  (import "boundary" "add" (func $add (param i64 i64) (result i64)))
  (import "boundary" "create" (func $create (param i64) (result externref)))
  (import "boundary" "apply" (func $apply (param externref i64) (result i64)))
  (func (export "add") (param $trips i64) (result i64) (local $sum i64) (local $offset externref)
    (loop $again
      (local.set $sum (call $add (local.get $sum) (i64.const 3)))
      (br_if $again (i64.ne (local.tee $trips (i64.sub (local.get $trips) (i64.const 1))) (i64.const 0))))
    (local.get $sum))
  (func (export "method") (param $trips i64) (result i64) (local $sum i64) (local $offset externref)
    (local.set $offset (call $create (i64.const 3)))
    (loop $again
      (local.set $sum (call $apply (local.get $offset) (local.get $sum)))
      (br_if $again (i64.ne (local.tee $trips (i64.sub (local.get $trips) (i64.const 1))) (i64.const 0))))
    (local.get $sum))
  (func (export "lifecycle") (param $trips i64) (result i64) (local $sum i64) (local $offset externref)
    (loop $again
      (local.set $sum (call $apply (call $create (i64.const 3)) (local.get $sum)))
      (br_if $again (i64.ne (local.tee $trips (i64.sub (local.get $trips) (i64.const 1))) (i64.const 0))))
    (local.get $sum))
  (func (export "guest") (param i64 i64) (result i64) (i64.add (local.get 0) (local.get 1))))
