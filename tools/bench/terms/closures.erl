%% Map, filter and fold with closures that capture, and composed functions.
-module(closures).
-export([main/0]).

main() -> rounds(20000, range(1000, []), 0).

range(0, List) -> List;
range(N, List) -> range(N - 1, [N | List]).

rounds(0, _, Sum) -> Sum;
rounds(N, List, Sum) ->
    Scaled = map(compose(fun(X) -> X + N end, fun(X) -> X * 3 end), List),
    rounds(N - 1, List, fold(fun(X, Total) -> Total + X end, Sum, filter(fun(X) -> X band 3 =/= 0 end, Scaled))).

compose(F, G) -> fun(X) -> F(G(X)) end.

map(_, []) -> [];
map(F, [X | Rest]) -> [F(X) | map(F, Rest)].

filter(_, []) -> [];
filter(F, [X | Rest]) -> case F(X) of true -> [X | filter(F, Rest)]; false -> filter(F, Rest) end.

fold(_, Total, []) -> Total;
fold(F, Total, [X | Rest]) -> fold(F, F(X, Total), Rest).
