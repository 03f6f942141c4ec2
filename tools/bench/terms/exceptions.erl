%% Throws and errors that pass a few frames, among calls that return.
-module(exceptions).
-export([main/0]).

main() -> loop(4000000, 0).

loop(0, Sum) -> Sum;
loop(N, Sum) -> loop(N - 1, Sum + attempt(N)).

attempt(N) -> try descend(N band 7, N) catch Class:Reason -> recover(Class, Reason) end.

descend(0, N) when N band 24 =:= 0 -> 1000 div (N band 32);
descend(0, N) -> throw({found, N});
descend(_, N) when N band 3 =:= 3 -> N;
descend(Depth, N) -> 1 + descend(Depth - 1, N + 1).

recover(throw, {found, N}) -> N band 255;
recover(error, badarith) -> 1.
