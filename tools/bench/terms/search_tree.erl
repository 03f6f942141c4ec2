%% Inserts into a persistent red-black tree.
-module(search_tree).
-export([main/0]).

main() -> rounds(6, 0).

rounds(0, Sum) -> Sum;
rounds(N, Sum) -> rounds(N - 1, Sum + height(fill(100000, N, leaf))).

fill(0, _, Tree) -> Tree;
fill(N, Seed, Tree) ->
    {_, Left, Key, Right} = insert(Seed, Tree),
    fill(N - 1, Seed * 48271 rem 2147483647, {black, Left, Key, Right}).

insert(Key, leaf) -> {red, leaf, Key, leaf};
insert(Key, {Color, Left, Here, Right}) when Key < Here -> balance(Color, insert(Key, Left), Here, Right);
insert(Key, {Color, Left, Here, Right}) when Key > Here -> balance(Color, Left, Here, insert(Key, Right));
insert(_, Tree) -> Tree.

balance(black, {red, {red, A, X, B}, Y, C}, Z, D) -> {red, {black, A, X, B}, Y, {black, C, Z, D}};
balance(black, {red, A, X, {red, B, Y, C}}, Z, D) -> {red, {black, A, X, B}, Y, {black, C, Z, D}};
balance(black, A, X, {red, {red, B, Y, C}, Z, D}) -> {red, {black, A, X, B}, Y, {black, C, Z, D}};
balance(black, A, X, {red, B, Y, {red, C, Z, D}}) -> {red, {black, A, X, B}, Y, {black, C, Z, D}};
balance(Color, Left, Key, Right) -> {Color, Left, Key, Right}.

height(leaf) -> 0;
height({_, Left, _, Right}) -> 1 + max(height(Left), height(Right)).
