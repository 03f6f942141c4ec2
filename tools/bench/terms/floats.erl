%% The Mandelbrot set, and an orbit whose state is a tuple.
-module(floats).
-export([main/0]).

main() -> {rows(0, 0), orbit(2000000, {1.0, 0.0, 0.0, 1.1})}.

rows(400, Sum) -> Sum;
rows(Row, Sum) -> rows(Row + 1, columns(0, Row / 200 - 1.0, Sum)).

columns(600, _, Sum) -> Sum;
columns(Column, Y, Sum) -> columns(Column + 1, Y, Sum + escape(0, 0.0, 0.0, Column / 200 - 2.0, Y)).

escape(100, _, _, _, _) -> 100;
escape(N, Re, Im, _, _) when Re * Re + Im * Im > 4.0 -> N;
escape(N, Re, Im, X, Y) -> escape(N + 1, Re * Re - Im * Im + X, 2.0 * Re * Im + Y, X, Y).

orbit(0, Body) -> Body;
orbit(N, {X, Y, Vx, Vy}) ->
    Square = X * X + Y * Y,
    Pull = 0.001 / (Square * math:sqrt(Square)),
    Wx = Vx - X * Pull,
    Wy = Vy - Y * Pull,
    orbit(N - 1, {X + Wx * 0.001, Y + Wy * 0.001, Wx, Wy}).
