%% Merge sort and quicksort of lists of integers.
-module(list_sort).
-export([main/0]).

main() -> rounds(8, 0).

rounds(0, Sum) -> Sum;
rounds(N, Sum) ->
    List = numbers(100000, N),
    rounds(N - 1, digest(quicksort(List), digest(sort(List), Sum))).

numbers(0, _) -> [];
numbers(N, Seed) -> [Seed | numbers(N - 1, Seed * 48271 rem 2147483647)].

digest([], Sum) -> Sum;
digest([X | Rest], Sum) -> digest(Rest, (Sum * 31 + X) band 16#FFFFFFFF).

sort([]) -> [];
sort([_] = One) -> One;
sort(List) -> {A, B} = split(List, [], []), merge(sort(A), sort(B)).

split([], A, B) -> {A, B};
split([X | Rest], A, B) -> split(Rest, B, [X | A]).

merge([], B) -> B;
merge(A, []) -> A;
merge([X | A], [Y | _] = B) when X =< Y -> [X | merge(A, B)];
merge(A, [Y | B]) -> [Y | merge(A, B)].

quicksort([]) -> [];
quicksort([Pivot | Rest]) -> {Low, High} = partition(Pivot, Rest, [], []), quicksort(Low) ++ [Pivot | quicksort(High)].

partition(_, [], Low, High) -> {Low, High};
partition(Pivot, [X | Rest], Low, High) when X < Pivot -> partition(Pivot, Rest, [X | Low], High);
partition(Pivot, [X | Rest], Low, High) -> partition(Pivot, Rest, Low, [X | High]).
