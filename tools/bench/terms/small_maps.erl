%% Reads and updates a map of a few literal keys.
-module(small_maps).
-export([main/0]).

main() -> maps:get(total, loop(20000000, #{count => 0, total => 0, least => 0, most => 0, name => totals})).

loop(0, State) -> State;
loop(N, State) -> loop(N - 1, step(N band 1023, State)).

step(X, #{most := Most} = State) when X > Most -> State#{most := X};
step(X, #{count := Count, total := Total} = State) -> State#{count := Count + 1, total := Total + X}.
