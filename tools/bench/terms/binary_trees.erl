%% Many short-lived trees of several depths beside one that stays.
-module(binary_trees).
-export([main/0]).

main() ->
    Kept = make(18),
    Sums = depths(4, 18),
    {Sums, check(Kept)}.

depths(Depth, Most) when Depth > Most -> [];
depths(Depth, Most) -> [repeat(1 bsl (Most - Depth + 2), Depth, 0) | depths(Depth + 2, Most)].

repeat(0, _, Sum) -> Sum;
repeat(N, Depth, Sum) -> repeat(N - 1, Depth, Sum + check(make(Depth))).

make(0) -> {nil, nil};
make(Depth) -> {make(Depth - 1), make(Depth - 1)}.

check({nil, nil}) -> 1;
check({Left, Right}) -> 1 + check(Left) + check(Right).
