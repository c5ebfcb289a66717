/* Hides AVX-512 and VNNI from a process, as no door has them: LD_PRELOAD=without_avx512.so.
 *
 * onnxruntime and MediaPipe have no setting for that. Each asks the processor with CPUID, which
 * Linux lets a process trap and answer itself (ARCH_SET_CPUID in arch_prctl(2)).
 */
#define _GNU_SOURCE
#include <asm/prctl.h>
#include <cpuid.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static long allow_cpuid(int allowed) { return syscall(SYS_arch_prctl, ARCH_SET_CPUID, allowed); }

static void answer(int number, siginfo_t *info, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    unsigned a, b, c, d, leaf = registers[REG_RAX], subleaf = registers[REG_RCX];
    if (memcmp((void *)registers[REG_RIP], "\x0f\xa2", 2)) { /* a real fault */
        signal(number, SIG_DFL);
        return;
    }
    allow_cpuid(1);
    __cpuid_count(leaf, subleaf, a, b, c, d);
    allow_cpuid(0);
    if (leaf == 7 && subleaf == 0) b &= ~0xdc230000u, c &= ~0x5f42u, d &= ~0x3c0010cu;
    if (leaf == 7 && subleaf == 1) a &= ~0x30u;
    registers[REG_RAX] = a, registers[REG_RBX] = b, registers[REG_RCX] = c, registers[REG_RDX] = d;
    registers[REG_RIP] += 2;
}

__attribute__((constructor)) static void start(void) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = answer, .sa_flags = SA_SIGINFO}, NULL);
    if (allow_cpuid(0)) {
        perror("This processor cannot hide AVX-512 (use --native)");
        _exit(1);
    }
}
