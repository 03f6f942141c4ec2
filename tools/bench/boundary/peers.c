/* Times one job across the native boundary in C or LuaJIT.
 * Usage: peers LIBRARY c|ffi|api add|method|lifecycle|guest TRIPS. Prints the sum and the seconds. */
#include <dlfcn.h>
#include <lauxlib.h>
#include <lualib.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

static int64_t in_c(void *library, const char *job, int64_t trips) {
    int64_t (*add)(int64_t, int64_t) = dlsym(library, "add");
    int64_t *(*create)(int64_t) = dlsym(library, "create");
    int64_t (*apply)(const int64_t *, int64_t) = dlsym(library, "apply");
    void (*destroy)(int64_t *) = dlsym(library, "destroy");
    int64_t sum = 0;
    if (!strcmp(job, "method")) {
        int64_t *offset = create(3);
        for (int64_t trip = 0; trip < trips; trip++) sum = apply(offset, sum);
        destroy(offset);
    } else if (!strcmp(job, "lifecycle")) {
        for (int64_t trip = 0; trip < trips; trip++) {
            int64_t *offset = create(3);
            sum = apply(offset, sum);
            destroy(offset);
        }
    } else {
        for (int64_t trip = 0; trip < trips; trip++) sum = add(sum, 3);
    }
    return sum;
}

/* The same functions in Lua's C API. An object is a userdata whose metatable is the upvalue. */
static int api_add(lua_State *lua) {
    lua_pushinteger(lua, luaL_checkinteger(lua, 1) + luaL_checkinteger(lua, 2));
    return 1;
}

static int api_create(lua_State *lua) {
    lua_Integer amount = luaL_checkinteger(lua, 1);
    *(int64_t *)lua_newuserdata(lua, sizeof(int64_t)) = amount;
    lua_pushvalue(lua, lua_upvalueindex(1));
    lua_setmetatable(lua, -2);
    return 1;
}

static int api_apply(lua_State *lua) {
    lua_pushinteger(lua, *(int64_t *)luaL_checkudata(lua, 1, "offset") + luaL_checkinteger(lua, 2));
    return 1;
}

static int api_finalize(lua_State *lua) {
    (void)lua;
    return 0;
}

static const char script[] =
    "local path, peer, job, trips = ...\n"
    "local add, create, apply, sum = add, create, apply, 0\n"
    "if peer == 'ffi' then\n"
    "  local ffi = require 'ffi'\n"
    "  ffi.cdef 'int64_t add(int64_t, int64_t); int64_t *create(int64_t); int64_t apply(int64_t *, int64_t); void destroy(int64_t *);'\n"
    "  native = ffi.load(path)\n"
    "  local destroy, make = native.destroy, native.create\n"
    "  add, apply, create, sum = native.add, native.apply, function(amount) return ffi.gc(make(amount), destroy) end, 0LL\n"
    "  callback = function(f) return tonumber(ffi.cast('intptr_t', ffi.cast('int (*)(int, int)', f))) end\n"
    "else jit.off() end\n"
    "if job == 'add' then for _ = 1, trips do sum = add(sum, 3) end\n"
    "elseif job == 'method' then local offset = create(3) for _ = 1, trips do sum = apply(offset, sum) end\n"
    "elseif job == 'lifecycle' then for _ = 1, trips do sum = apply(create(3), sum) end collectgarbage()\n"
    "else local guest = function(a, b) return a + b end return callback and callback(guest) or guest end\n"
    "return tonumber(sum)\n";

static int64_t in_lua(lua_State *lua, char **words, int64_t trips) {
    luaL_loadstring(lua, script);
    for (int word = 0; word < 3; word++) lua_pushstring(lua, words[word]);
    lua_pushinteger(lua, trips);
    lua_call(lua, 4, 1);
    if (strcmp(words[2], "guest")) return lua_tointeger(lua, -1);
    int64_t sum = 0;
    int (*callback)(int, int) = lua_isfunction(lua, -1) ? NULL : (int (*)(int, int))lua_tointeger(lua, -1);
    for (int64_t trip = 0; callback && trip < trips; trip++) sum = callback(sum, 3);
    for (int64_t trip = 0; !callback && trip < trips; trip++) {
        lua_pushvalue(lua, -1);
        lua_pushinteger(lua, sum);
        lua_pushinteger(lua, 3);
        lua_call(lua, 2, 1);
        sum = lua_tointeger(lua, -1);
        lua_pop(lua, 1);
    }
    return sum;
}

int main(int count, char **words) {
    void *library = count == 5 ? dlopen(words[1], RTLD_NOW) : NULL;
    if (!library) return 2;
    lua_State *lua = luaL_newstate();
    luaL_openlibs(lua);
    lua_register(lua, "add", api_add);
    lua_register(lua, "apply", api_apply);
    luaL_newmetatable(lua, "offset");
    lua_pushcfunction(lua, api_finalize);
    lua_setfield(lua, -2, "__gc");
    lua_pushcclosure(lua, api_create, 1);
    lua_setglobal(lua, "create");

    int64_t trips = atoll(words[4]);
    double start = now();
    int64_t sum = strcmp(words[2], "c") ? in_lua(lua, words + 1, trips) : in_c(library, words[3], trips);
    printf("%lld %.9f\n", (long long)sum, now() - start);
    return 0;
}
