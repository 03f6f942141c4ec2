#!/usr/bin/env escript
%% Translates a subset of Erlang to Loom, with no analysis: every value is a term, clauses are tried in
%% order, and each pattern is a row of tests. Usage: to_loom.escript FILE.erl OUT.loom
%%
%% The subset has no comprehensions, receives or module calls but to built-ins; a guard must not raise;
%% a `try` has one call as its body, and one clause `Class:Reason`.
-mode(compile).

main([In, Out]) ->
    {ok, Forms} = epp:parse_file(In, []),
    put(count, 0),
    put(locals, [{Name, Arity} || {function, _, Name, Arity, _} <- Forms]),
    [record(Name, Fields) || {attribute, _, record, {Name, Fields}} <- Forms],
    [function(symbol(Name, Arity), Arity, Clauses, #{}) || {function, _, Name, Arity, Clauses} <- Forms],
    ok = file:write_file(Out, [Text || {{item, _}, Text} <- lists:sort(get())]).

%% Output

fresh(Prefix) -> Prefix ++ integer_to_list(put(count, get(count) + 1)).
item(Key, Format, Args) -> put({item, Key}, io_lib:format(Format ++ "~n", Args)).
emit(Format, Args) -> put(body, [get(body), "  ", io_lib:format(Format, Args), "\n"]).
value(Format, Args) -> Value = fresh("%v"), emit("~s = " ++ Format, [Value | Args]), Value.
label(Label) -> put(body, [get(body), Label, ":\n"]).
commas(Items) -> lists:join(", ", Items).
types(Values) -> commas(["term" || _ <- Values]).
constant(Term) -> value("term.constant ~s", [json:encode(iolist_to_binary(io_lib:format("~w", [Term])))]).
index(Number) -> value("index.constant ~b : index", [Number]).
symbol(main, 0) -> "@main";
symbol(Name, Arity) -> io_lib:format("@~s_~b", [Name, Arity]).

record(Name, Fields) ->
    Names = [atom_to_list(Field) || {record_field, _, {atom, _, Field}} <- Fields],
    put({fields, Name}, Names),
    item({0, Name}, "term.record.decl @~s [~s]", [Name, commas(Names)]).

%% Captured is the variables that a closure takes after its arguments.
function(Symbol, Arity, Clauses, Captured) ->
    Outer = put(body, []),
    Params = [fresh("%v") || _ <- lists:seq(1, Arity)],
    clauses(Clauses, Params, Captured, tail),
    Typed = [[Param, ": term"] || Param <- Params ++ [Value || {_, Value} <- lists:sort(maps:to_list(Captured))]],
    Linkage = case Symbol of "@main" -> "public "; _ -> "" end,
    item({2, fresh("")}, "~nfunc.def ~s~s(~s) -> (term) {~n~s}", [Linkage, Symbol, commas(Typed), get(body)]),
    put(body, Outer).

callee({atom, Line, Name}, Args) ->
    case lists:member({Name, length(Args)}, get(locals)) of
        true -> symbol(Name, length(Args));
        false -> callee({remote, Line, {atom, Line, erlang}, {atom, Line, Name}}, Args)
    end;
callee({remote, _, {atom, _, Module}, {atom, _, Name}}, Args) ->
    Symbol = lists:flatten(io_lib:format("@~s_~s_~b", [Module, case Name of '++' -> append; _ -> Name end, length(Args)])),
    Params = commas([io_lib:format("%a~b: term", [N]) || N <- lists:seq(1, length(Args))]),
    item({1, Symbol}, "func.decl import(\"~s\", \"~s\") ~s(~s) -> (term)", [Module, Name, Symbol, Params]),
    Symbol.

%% Control. A result goes to `tail`, the caller, or to a block with one parameter.

clauses([], _, _, _) -> emit("exc.raise error, ~s", [constant(no_clause)]);
clauses([{clause, _, Patterns, Guards, Body} | Others], Values, Env, To) ->
    Next = fresh("^b"),
    Bound = match_all(lists:zip(Patterns, Values), Env, Next),
    [test(Guard, Bound, Next) || Guard <- case Guards of [] -> []; [Conjunction] -> Conjunction end],
    body(Body, Bound, To),
    otherwise(Next, fun() -> clauses(Others, Values, Env, To) end).

%% Writes the block of a failed test, if any test leads there.
otherwise(Label, Write) -> get({used, Label}) =:= true andalso begin label(Label), Write() end.

require(Condition, Else) ->
    Then = fresh("^b"),
    put({used, Else}, true),
    emit("cfg.cond_br ~s, ~s, ~s", [Condition, Then, Else]),
    label(Then).

test({atom, _, true}, _, _) -> ok;
test({op, _, 'andalso', A, B}, Env, Else) -> test(A, Env, Else), test(B, Env, Else);
test(Guard, Env, Else) -> require(condition(Guard, Env), Else).

condition({op, _, Op, A, B}, Env) ->
    Predicate = map_get(Op, #{'=:=' => eq, '=/=' => ne, '==' => like, '<' => lt, '=<' => le, '>' => gt, '>=' => ge}),
    value("term.cmp ~s, ~s", [Predicate, commas(exprs([A, B], Env))]);
condition({call, _, {atom, _, Test}, [A]}, Env) ->
    "is_" ++ Kind = atom_to_list(Test),
    value("term.is ~s, ~s", [Kind, expr(A, Env)]).

body([Last], Env, To) -> deliver(Last, Env, To);
body([{match, Line, Pattern, Expr} | Rest], Env, To) ->
    clauses([{clause, Line, [Pattern], [], Rest}], [expr(Expr, Env)], Env, To);
body([Expr | Rest], Env, To) -> expr(Expr, Env), body(Rest, Env, To).

deliver({'case', _, Expr, Clauses}, Env, To) -> clauses(Clauses, [expr(Expr, Env)], Env, To);
deliver({'if', _, Clauses}, Env, To) -> clauses(Clauses, [], Env, To);
deliver({'try', Line, [Call], [], [{clause, _, [{tuple, _, [{var, _, Class}, {var, _, Reason}, _]}], [], Handler}], []}, Env, To) ->
    [Kind, Result, Caught, Why, Stack] = [fresh("%v") || _ <- lists:seq(1, 5)],
    Ok = constant(ok),
    emit("~s, ~s = exc.try -> (term, term) {", [Kind, Result]),
    emit("scf.yield ~s, ~s : term, term", [Ok, expr(Call, Env)]),
    emit("} catch(~s: term, ~s: term, ~s: term) { scf.yield ~s, ~s : term, term }", [Caught, Why, Stack, Caught, Why]),
    Clauses = [{clause, Line, [{atom, Line, ok}], [], [{var, Line, Reason}]}, {clause, Line, [{var, Line, Class}], [], Handler}],
    clauses(Clauses, [Kind], Env#{Reason => Result}, To);
deliver({call, _, {atom, _, Class}, [Reason]}, Env, _) when Class =:= throw; Class =:= error ->
    emit("exc.raise ~s, ~s", [Class, expr(Reason, Env)]);
deliver({call, _, {var, _, _} = Fun, Args}, Env, tail) ->
    emit("term.tail_apply ~s(~s)", [expr(Fun, Env), commas(exprs(Args, Env))]);
deliver({call, _, {atom, _, Name}, Args} = Call, Env, tail) ->
    case lists:member({Name, length(Args)}, get(locals)) of
        true -> emit("func.tail_call ~s(~s) : (~s)", [symbol(Name, length(Args)), commas(exprs(Args, Env)), types(Args)]);
        false -> emit("func.return ~s : term", [expr(Call, Env)])
    end;
deliver(Expr, Env, tail) -> emit("func.return ~s : term", [expr(Expr, Env)]);
deliver(Expr, Env, Block) -> emit("cfg.br ~s(~s: term)", [Block, expr(Expr, Env)]).

%% Patterns

match_all(Pairs, Env, Else) -> lists:foldl(fun({Pattern, Value}, Bound) -> match(Pattern, Value, Bound, Else) end, Env, Pairs).

match({var, _, '_'}, _, Env, _) -> Env;
match({var, _, Name}, Value, Env, _) when not is_map_key(Name, Env) -> Env#{Name => Value};
match({match, _, A, B}, Value, Env, Else) -> match_all([{A, Value}, {B, Value}], Env, Else);
match({nil, _}, Value, Env, Else) -> require(value("term.is nil, ~s", [Value]), Else), Env;
match({cons, _, Head, Tail}, Value, Env, Else) ->
    require(value("term.is cons, ~s", [Value]), Else),
    match_all([{Head, value("term.head ~s", [Value])}, {Tail, value("term.tail ~s", [Value])}], Env, Else);
match({tuple, _, Patterns}, Value, Env, Else) ->
    require(value("term.is tuple, ~s", [Value]), Else),
    require(value("index.cmp eq, ~s, ~s : index", [value("term.size ~s", [Value]), index(length(Patterns))]), Else),
    match_all([{Pattern, value("term.element ~s[~b]", [Value, N])} || {N, Pattern} <- lists:enumerate(0, Patterns)], Env, Else);
match({record, _, Name, Fields}, Value, Env, Else) ->
    require(value("term.record.is @~s, ~s", [Name, Value]), Else),
    Get = fun(Field) -> value("term.record.get @~s[~s], ~s", [Name, Field, Value]) end,
    match_all([{Pattern, Get(Field)} || {record_field, _, {atom, _, Field}, Pattern} <- Fields], Env, Else);
match({map, _, Fields}, Value, Env, Else) ->
    require(value("term.is map, ~s", [Value]), Else),
    Find = fun(Key) -> [Found] = attempt(1, "term.map.find ~s, ~s", [Value, expr(Key, Env)], Else), Found end,
    match_all([{Pattern, Find(Key)} || {map_field_exact, _, Key, Pattern} <- Fields], Env, Else);
match({bin, _, Segments}, Value, Env, Else) ->
    require(value("term.is bitstring, ~s", [Value]), Else),
    match_bits(Segments, Value, Env, Else);
match(Known, Value, Env, Else) -> require(value("term.cmp eq, ~s, ~s", [Value, expr(Known, Env)]), Else), Env.

%% An op whose first result says whether it gave the others.
attempt(Count, Format, Args, Else) ->
    [Ok | Results] = All = [fresh("%v") || _ <- lists:seq(0, Count)],
    emit("~s = " ++ Format, [commas(All) | Args]),
    require(Ok, Else),
    Results.

match_bits([], Bits, Env, Else) ->
    require(value("index.cmp eq, ~s, ~s : index", [value("term.size ~s", [Bits]), index(0)]), Else), Env;
match_bits([{bin_element, _, Pattern, default, [bits]}], Bits, Env, Else) -> match(Pattern, Bits, Env, Else);
match_bits([{bin_element, _, Pattern, Size, Type} | Rest], Bits, Env, Else) ->
    [Value, After] = attempt(2, "term.bits.take ~s, ~s, ~s", [segment(Type), Bits, size(Size, Env)], Else),
    match_bits(Rest, After, match(Pattern, Value, Env, Else), Else).

segment(Type) -> map_get(Type, #{default => uint_be, [little] => uint_le, [signed] => sint_be, [float] => float_be, [bits] => bits}).
size(default, _) -> index(8);
size({integer, _, Size}, _) -> index(Size);
size(Size, Env) -> value("term.unbox ~s : index", [expr(Size, Env)]).

%% Expressions

exprs(Exprs, Env) -> [expr(Expr, Env) || Expr <- Exprs].
expr(Expr, Env) -> try erl_parse:normalise(Expr) of Term -> constant(Term) catch error:_ -> compute(Expr, Env) end.

compute({var, _, Name}, Env) -> map_get(Name, Env);
compute({cons, _, Head, Tail}, Env) -> value("term.cons ~s", [commas(exprs([Head, Tail], Env))]);
compute({tuple, _, Elements}, Env) -> value("term.tuple ~s", [commas(exprs(Elements, Env))]);
compute({op, _, '-', A}, Env) -> value("term.neg ~s", [expr(A, Env)]);
compute({op, Line, '++', A, B}, Env) -> compute({call, Line, {atom, Line, '++'}, [A, B]}, Env);
compute({op, _, Op, A, B} = Expr, Env) ->
    case erl_internal:comp_op(Op, 2) of
        true -> value("term.box ~s : i1", [condition(Expr, Env)]);
        false -> value("term.~s ~s", [maps:get(Op, #{'+' => add, '-' => sub, '*' => mul, '/' => fdiv}, Op), commas(exprs([A, B], Env))])
    end;
compute({map, _, Fields}, Env) -> value("term.map ~s", [commas(exprs(lists:append([[K, V] || {_, _, K, V} <- Fields]), Env))]);
compute({map, _, Map, Fields}, Env) ->
    Set = fun({Kind, _, Key, Value}, Before) ->
        Op = case Kind of map_field_assoc -> put; map_field_exact -> update end,
        value("term.map.~s ~s, ~s", [Op, Before, commas(exprs([Key, Value], Env))])
    end,
    lists:foldl(Set, expr(Map, Env), Fields);
compute({record, _, Name, Fields}, Env) ->
    Given = #{atom_to_list(Field) => Expr || {record_field, _, {atom, _, Field}, Expr} <- Fields},
    value("term.record @~s(~s)", [Name, commas([expr(map_get(Field, Given), Env) || Field <- get({fields, Name})])]);
compute({record, _, Record, Name, Fields}, Env) ->
    Set = fun({record_field, _, {atom, _, Field}, Expr}, Before) ->
        value("term.record.with @~s[~s], ~s, ~s", [Name, Field, Before, expr(Expr, Env)])
    end,
    lists:foldl(Set, expr(Record, Env), Fields);
compute({record_field, _, Record, Name, {atom, _, Field}}, Env) ->
    value("term.record.get @~s[~s], ~s", [Name, Field, expr(Record, Env)]);
compute({bin, _, [{bin_element, _, First, default, [bits]} | Segments]}, Env) -> append(Segments, expr(First, Env), Env);
compute({bin, _, Segments}, Env) -> append(Segments, constant(<<>>), Env);
compute({'fun', _, {clauses, [{clause, _, Params, _, _} | _] = Clauses}} = Fun, Env) ->
    Captured = maps:with(sets:to_list(erl_syntax_lib:variables(Fun)), Env),
    Symbol = fresh("@fun"),
    function(Symbol, length(Params), Clauses, maps:map(fun(_, _) -> fresh("%v") end, Captured)),
    value("term.fun ~s(~s)", [Symbol, commas([Value || {_, Value} <- lists:sort(maps:to_list(Captured))])]);
compute({call, _, {var, _, _} = Fun, Args}, Env) -> value("term.apply ~s(~s)", [expr(Fun, Env), commas(exprs(Args, Env))]);
compute({call, _, Name, Args}, Env) ->
    value("func.call ~s(~s) : (~s) -> (term)", [callee(Name, Args), commas(exprs(Args, Env)), types(Args)]);
compute(Branching, Env) when element(1, Branching) =:= 'case'; element(1, Branching) =:= 'if'; element(1, Branching) =:= 'try' ->
    {Join, Result} = {fresh("^b"), fresh("%v")},
    deliver(Branching, Env, Join),
    label([Join, "(", Result, ": term)"]),
    Result.

append([], Bits, _) -> Bits;
append([{bin_element, _, Expr, Size, Type} | Rest], Bits, Env) ->
    Value = expr(Expr, Env),
    Count = case {Size, Type} of {default, [bits]} -> value("term.size ~s", [Value]); _ -> size(Size, Env) end,
    append(Rest, value("term.bits.append ~s, ~s, ~s, ~s", [segment(Type), Bits, Value, Count]), Env).
