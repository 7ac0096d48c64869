#include "base/id_map.h"

#include <string.h>

#include "base/memory.h"

enum { FIRST_CAPACITY = 16 };

static void grow(struct id_map *map)
{
	struct id_map old = *map;

	map->capacity = old.capacity ? old.capacity * 2 : FIRST_CAPACITY;
	map->slots = xreallocarray(NULL, map->capacity, sizeof(*map->slots));
	memset(map->slots, 0xff, map->capacity * sizeof(*map->slots));
	for (size_t i = 0; i < old.capacity; i++) {
		if (old.slots[i].id != NO_ID)
			*id_map_probe(map, old.slots[i].key) = old.slots[i];
	}
	free(old.slots);
}

/* Returns the key's slot. If its id is NO_ID the key is new, and the caller must set one. */
static struct id_map_slot *claim(struct id_map *map, uint64_t key)
{
	if (map->count >= map->capacity / 8 * 5)
		grow(map);

	struct id_map_slot *slot = id_map_probe(map, key);

	if (slot->id == NO_ID) {
		slot->key = key;
		map->count++;
	}
	return slot;
}

void id_map_put(struct id_map *map, uint64_t key, uint32_t id)
{
	claim(map, key)->id = id;
}

uint32_t id_map_get_or_put(struct id_map *map, uint64_t key, uint32_t id)
{
	struct id_map_slot *slot = claim(map, key);

	if (slot->id == NO_ID)
		slot->id = id;
	return slot->id;
}

void id_map_deinit(struct id_map *map)
{
	free(map->slots);
	*map = (struct id_map){ 0 };
}
