%% A stack machine whose state is a record and whose code is tuples.
-module(stack_records).
-export([main/0]).

-record(machine, {next, stack, total, steps}).

main() ->
    Code = {{push, 3}, dup, {push, 7}, times, plus, store, {jump, 1}},
    run(Code, #machine{next = 1, stack = [], total = 0, steps = 30000000}).

run(_, #machine{steps = 0, total = Total}) -> Total;
run(Code, #machine{next = Next, steps = Steps} = M) ->
    run(Code, step(element(Next, Code), M#machine{next = Next + 1, steps = Steps - 1})).

step({push, X}, M) -> M#machine{stack = [X | M#machine.stack]};
step({jump, To}, M) -> M#machine{next = To};
step(dup, #machine{stack = [X | _] = Stack} = M) -> M#machine{stack = [X | Stack]};
step(times, #machine{stack = [X, Y | Rest]} = M) -> M#machine{stack = [X * Y | Rest]};
step(plus, #machine{stack = [X, Y | Rest]} = M) -> M#machine{stack = [X + Y | Rest]};
step(store, #machine{stack = [X | Rest], total = Total} = M) -> M#machine{stack = Rest, total = Total + X}.
