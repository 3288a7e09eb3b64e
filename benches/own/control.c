/* Code that branches more than it computes: an interpreter, a heap, a hash table and a scanner. */
#include <stddef.h>
#include <stdint.h>

int64_t interpret(const uint8_t *code, int64_t *stack, int64_t *variables, int64_t (*outside)(int64_t)) {
    for (int64_t *top = stack;;) {
        switch (*code++) {
        case 0: return *top;
        case 1: *++top = (int8_t)*code++; break;
        case 2: *++top = variables[*code++]; break;
        case 3: variables[*code++] = *top--; break;
        case 4: top--, top[0] += top[1]; break;
        case 5: top--, top[0] -= top[1]; break;
        case 6: top--, top[0] *= top[1]; break;
        case 7: top--, top[0] = top[0] < top[1]; break;
        case 8: top--, top[0] >>= top[1] & 63; break;
        case 9: code += *top-- ? 1 : (int8_t)*code; break;
        case 10: *top = outside(*top); break;
        }
    }
}

void heap_sort(uint32_t *keys, size_t count) {
    for (size_t start = count / 2; count > 1;) {
        uint32_t key = start ? keys[--start] : keys[--count];
        if (!start && key != keys[0]) keys[count] = keys[0];
        size_t hole = start;
        for (size_t child; (child = 2 * hole + 1) < count; hole = child) {
            child += child + 1 < count && keys[child + 1] > keys[child];
            if (keys[child] <= key) break;
            keys[hole] = keys[child];
        }
        keys[hole] = key;
    }
}

struct entry { const char *name; uint32_t hash; uint16_t length, uses; };

struct entry *intern(struct entry *table, uint32_t mask, const char *name, uint16_t length) {
    uint32_t hash = 2166136261u;
    for (uint16_t i = 0; i < length; i++) hash = (hash ^ (uint8_t)name[i]) * 16777619u;
    for (uint32_t at = hash, step = 1;; at += step++) {
        struct entry *entry = &table[at & mask];
        if (!entry->name) *entry = (struct entry){name, hash, length, 0};
        if (entry->hash == hash && entry->length == length && !__builtin_memcmp(entry->name, name, length)) {
            entry->uses += entry->uses != UINT16_MAX;
            return entry;
        }
    }
}

size_t decode_utf8(const uint8_t *in, const uint8_t *end, uint32_t *out) {
    size_t count = 0;
    while (in < end) {
        uint32_t point = *in++;
        int more = point >= 0xf0 ? 3 : point >= 0xe0 ? 2 : point >= 0xc0;
        if (more > end - in) break;
        if (more) point &= 0x3f >> more;
        for (; more && (*in & 0xc0) == 0x80; more--) point = point << 6 | (*in++ & 0x3f);
        out[count++] = more || point - 0xd800 < 0x800 ? 0xfffd : point;
    }
    return count;
}
