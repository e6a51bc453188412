// SPDX-License-Identifier: MIT
/*
 * Run a Lua 5.4 script and publish what Lua lets its host see: lua-host SCRIPT
 *
 * Lua tells its host nothing of its mark queue, and switches coroutines unseen,
 * so those standard counters are left undeclared: a reader gets an error, not 0.
 */
#include <err.h>
#include <lauxlib.h>
#include <libpmc.h>
#include <lualib.h>
#include <stdbool.h>
#include <stdlib.h>

#define SENTINEL	"pmc.sentinel"

static uint64_t *bytecodes, *objects_allocated, *bytes_allocated, *bytes_freed, *gc_runs;
static uint64_t *heap_bytes, *heap_bytes_max;
static bool closing;

static uint64_t *publish(const char *name, unsigned int kind)
{
	uint64_t *counter = pmc_publish(name, kind);

	if (!counter)
		errx(1, "%s", pmc_error());
	return counter;
}

/* For a new block, the old size is instead the type of the object that Lua is creating, if any. */
static void *allocate(void *unused __attribute__((__unused__)), void *block, size_t old_size,
		      size_t size)
{
	bool is_new = !block;

	if (size) {
		block = realloc(block, size);
		if (!block)
			return NULL;
	} else {
		free(block);
		block = NULL;
	}
	*objects_allocated += is_new && size && old_size;
	*bytes_allocated += size;
	*bytes_freed += is_new ? 0 : old_size;
	pmc_gauge_set(heap_bytes, *bytes_allocated - *bytes_freed);
	pmc_mark_raise(heap_bytes_max, *heap_bytes);
	return block;
}

/* Exact, at the price of a call for each bytecode. Lua runs no hook inside a finalizer. */
static void count_bytecode(lua_State *lua __attribute__((__unused__)),
			   lua_Debug *where __attribute__((__unused__)))
{
	++*bytecodes;
}

/* An object that nothing refers to is finalized by the next collection. */
static void drop_sentinel(lua_State *lua)
{
	lua_newuserdatauv(lua, 0, 0);
	luaL_setmetatable(lua, SENTINEL);
	lua_pop(lua, 1);
}

static int count_collection(lua_State *lua)
{
	if (!closing) {
		++*gc_runs;
		drop_sentinel(lua);
	}
	return 0;
}

static lua_State *start_lua(void)
{
	lua_State *lua = lua_newstate(allocate, NULL);

	if (!lua)
		errx(1, "out of memory");
	luaL_openlibs(lua);
	luaL_newmetatable(lua, SENTINEL);
	lua_pushcfunction(lua, count_collection);
	lua_setfield(lua, -2, "__gc");
	lua_pop(lua, 1);
	drop_sentinel(lua);
	lua_sethook(lua, count_bytecode, LUA_MASKCOUNT, 1);
	return lua;
}

int main(int argc, char **argv)
{
	lua_State *lua;
	int failed;

	if (argc != 2)
		errx(2, "usage: lua-host SCRIPT");
	bytecodes = publish("bytecodes", PMC_APP_SUM);
	objects_allocated = publish("objects-allocated", PMC_APP_SUM);
	bytes_allocated = publish("bytes-allocated", PMC_APP_SUM);
	bytes_freed = publish("bytes-freed", PMC_APP_SUM);
	gc_runs = publish("gc-runs", PMC_APP_SUM);
	heap_bytes = publish("heap-bytes", PMC_APP_GAUGE);
	heap_bytes_max = publish("heap-bytes-max", PMC_APP_MARK);

	lua = start_lua();
	failed = luaL_dofile(lua, argv[1]);
	if (failed)
		warnx("%s", lua_tostring(lua, -1) ?: "the script failed");
	closing = true;
	lua_close(lua);
	return failed;
}
