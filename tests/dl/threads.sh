#!/usr/bin/env bash
# Every model of thread-local data, in libraries that come with the program and that come later.
# shellcheck source=tests/dl/helpers.bash
source "$(dirname "$0")/helpers.bash"

# counting NAME SIZE FLAGS...
counting() {
    library "lib$1.so" "static long start = 7;
        __thread long $1_number = 40; static __thread long *volatile pointer = &start;
        static __thread _Alignas(32) volatile char zeros[$2];
        long $1_step(void) { return ++$1_number + *pointer + zeros[$2 - 1]++ + (long)zeros % 32; }" \
        -O2 "${@:3}"
}

counting first 8
gcc "$PROGRAMS/threads.c" "${HERE[@]}" -lfirst -o threads
for flags in -ftls-model=global-dynamic -ftls-model=local-dynamic -ftls-model=initial-exec \
    -mtls-dialect=gnu2; do
    counting first 100 $flags
    counting late 100 $flags
    agrees ./threads ./liblate.so
done

# These outgrow the host's reserve, and glibc's.
expected=$(./threads ./liblate.so)
for flags in -mtls-dialect=gnu -mtls-dialect=gnu2; do
    counting first 100000 $flags
    counting late 100000 $flags
    assert_output "$expected" "${OWN[@]}" ./threads ./liblate.so
done
library libkeys.so '#include <pthread.h>
    static __thread int large[100000]; static pthread_key_t key;
    static void again(void *value) { printf("%d ", large[0]); pthread_setspecific(key, value); }
    static void *work(void *value) { large[0] = 42; pthread_setspecific(key, &key); return 0; }
    __attribute__((constructor)) static void start(void) { pthread_key_create(&key, again);
        for (int count = 0; count < 5; count++) {
            pthread_t thread; pthread_create(&thread, 0, work, 0); pthread_join(thread, 0); } }'
program keys 'int main(void) {}' "${HERE[@]}" -lkeys
agrees ./keys
counting late 100000 -ftls-model=initial-exec
program open 'int main(void) { dlopen("./liblate.so", RTLD_NOW); puts(dlerror()); }'
agrees ./open

# Module ids are small and distinct, the program's is 1, and __tls_get_addr takes each.
counting first 8
counting late 8
program modules '#include <link.h>
    void *__tls_get_addr(size_t index[2]); __thread int own = 1; static char is_seen[64];
    static int check(struct dl_phdr_info *info, size_t, void *) {
        size_t id = info->dlpi_tls_modid;
        if (id >= sizeof is_seen || (id && is_seen[id]++)) abort();
        void *block = id ? __tls_get_addr((size_t[]){id, 0}) : 0;
        if (info->dlpi_tls_data && block != info->dlpi_tls_data) abort();
        return 0; }
    int main(void) { size_t id; void *late = dlopen("./liblate.so", RTLD_NOW), *block;
        dl_iterate_phdr(check, 0);
        dlinfo(late, RTLD_DI_TLS_MODID, &id); dlinfo(late, RTLD_DI_TLS_DATA, &block);
        printf("%d %d\n", __tls_get_addr((size_t[]){1, 0}) == &own, __tls_get_addr((size_t[]){id, 0}) == block); }' \
    "${HERE[@]}" -lfirst
assert_output '1 1' ./modules
agrees ./modules
