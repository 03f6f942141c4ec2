%% The programs of processes.loom. Each gives its nanoseconds.
-module(processes).
-export([ring/1, spawns/1, pairs/1, fan_in/1, idle/1, timers/1]).

now_ns() -> erlang:monotonic_time(nanosecond).

timed(Job) -> Start = now_ns(), Job(), now_ns() - Start.

drain(0) -> ok;
drain(Count) -> receive _ -> drain(Count - 1) end.

relay(Next) -> receive {_, Hops} -> Next ! {token, Hops + 1}, relay(Next) end.

chain(0, Next) -> Next;
chain(Count, Next) -> chain(Count - 1, spawn(fun() -> relay(Next) end)).

circle(_, {_, Hops}, Wanted) when Hops >= Wanted -> ok;
circle(First, {_, Hops}, Wanted) ->
    First ! {token, Hops + 1},
    receive Back -> circle(First, Back, Wanted) end.

ring_of(Others, Hops) -> circle(chain(Others, self()), {token, 0}, Hops).

ring(Hops) -> timed(fun() -> ring_of(999, Hops) end).

spawn_each(0, _) -> ok;
spawn_each(Count, Self) ->
    spawn(fun() -> Self ! {done, self()} end),
    receive _ -> spawn_each(Count - 1, Self) end.

spawns(Count) -> timed(fun() -> spawn_each(Count, self()) end).

start(0, _) -> ok;
start(Count, Body) -> spawn(Body), start(Count - 1, Body).

pairs(Hops) ->
    Self = self(),
    timed(fun() -> start(8, fun() -> Self ! ring_of(1, Hops div 8) end), drain(8) end).

flood(_, 0) -> ok;
flood(To, Count) -> To ! {item, Count}, flood(To, Count - 1).

fan_in(Messages) ->
    Self = self(),
    timed(fun() -> start(100, fun() -> flood(Self, Messages div 100) end), drain(Messages) end).

start_idle(0, _) -> ok;
start_idle(Count, Self) ->
    spawn(fun() -> Self ! ready, receive Message -> Self ! Message end end),
    receive _ -> start_idle(Count - 1, Self) end.

idle(Count) -> timed(fun() -> start_idle(Count, self()) end).

spin(Count) -> spin((Count + 1) band 1023).

%% The delay that 99 of 100 timers stay below.
timers(Count) ->
    spawn(fun() -> spin(0) end),
    Delays = [timed(fun() -> receive after 1 -> ok end end) - 1000000 || _ <- lists:seq(1, Count)],
    lists:nth(Count - Count div 100, lists:sort(Delays)).
