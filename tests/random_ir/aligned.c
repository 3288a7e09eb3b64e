// A QEMU plugin that ends the run at a misaligned access, as a Hexagon does and QEMU's does not. It watches the code
// in `range=FIRST-END`, in hexadecimal.
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

struct block;
struct insn;
typedef void on_access(unsigned cpu, uint32_t access, uint64_t address, void *data);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*call)(uint64_t, struct block *));
void qemu_plugin_register_vcpu_mem_cb(struct insn *, on_access *, int flags, int kinds, void *data);
size_t qemu_plugin_tb_n_insns(const struct block *);
struct insn *qemu_plugin_tb_get_insn(const struct block *, size_t index);
uint64_t qemu_plugin_insn_vaddr(const struct insn *);
unsigned qemu_plugin_mem_size_shift(uint32_t access);

enum { NO_REGISTERS = 0, LOADS_AND_STORES = 3 };
int qemu_plugin_version = 1;
static uint64_t first, end;

static void accessed(unsigned cpu, uint32_t access, uint64_t address, void *pc) {
    if (address % 8 == 0)
        return;
    unsigned size = 1u << qemu_plugin_mem_size_shift(access);
    if (address % size) {
        fprintf(stderr, "misaligned %u-byte access to %#" PRIx64 " by the packet at %p\n", size, address, pc);
        _exit(99);
    }
}

static void translated(uint64_t id, struct block *block) {
    for (size_t index = 0; index < qemu_plugin_tb_n_insns(block); index++) {
        struct insn *insn = qemu_plugin_tb_get_insn(block, index);
        uint64_t pc = qemu_plugin_insn_vaddr(insn);
        if (first <= pc && pc < end)
            qemu_plugin_register_vcpu_mem_cb(insn, accessed, NO_REGISTERS, LOADS_AND_STORES, (void *)pc);
    }
}

int qemu_plugin_install(uint64_t id, const void *info, int count, char **words) {
    qemu_plugin_register_vcpu_tb_trans_cb(id, translated);
    return count != 1 || sscanf(words[0], "range=%" SCNx64 "-%" SCNx64, &first, &end) != 2;
}
