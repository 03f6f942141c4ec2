%% Double recursion and the Takeuchi function.
-module(calls).
-export([main/0]).

main() -> {fib(37), tak(30, 20, 10)}.

fib(N) when N < 2 -> N;
fib(N) -> fib(N - 1) + fib(N - 2).

tak(X, Y, Z) when Y < X -> tak(tak(X - 1, Y, Z), tak(Y - 1, Z, X), tak(Z - 1, X, Y));
tak(_, _, Z) -> Z.
