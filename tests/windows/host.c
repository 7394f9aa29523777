/* A Linux program that uses DLLs through include/lode/pe.h: host ZLIB1.DLL DIR */
#include <lode/pe.h>

#include <assert.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum {
    TEXT_SIZE = 1 << 20
};

typedef LODE_PE_CALL int compress_function(void *packed, uint32_t *packed_size, const void *text,
                                           uint32_t size, int level);
typedef LODE_PE_CALL int number_function(void);
typedef LODE_PE_CALL double callback(double value, int count);
typedef LODE_PE_CALL double apply_function(callback *function, double value);

static void compress_with_dll(const char *path)
{
    static char text[TEXT_SIZE];
    static Bytef packed[TEXT_SIZE];
    static Bytef unpacked[TEXT_SIZE];
    for (size_t used = 0; used + 32 < sizeof text;)
        used += (size_t)sprintf(text + used, "line %zu\n", used * used);
    lode_pe *zlib = lode_pe_open(path, NULL);
    assert(zlib);
    uint32_t packed_size = sizeof packed;
    compress_function *pack = (compress_function *)lode_pe_function(zlib, "compress2");
    int status = pack(packed, &packed_size, text, sizeof text, 9);
    assert(status == Z_OK && packed_size < sizeof text / 2);
    lode_pe_close(zlib);

    uLongf size = sizeof unpacked;
    status = uncompress(unpacked, &size, packed, packed_size);
    assert(status == Z_OK && size == sizeof text && memcmp(text, unpacked, size) == 0);
}

static LODE_PE_CALL double scale(double value, int count)
{
    return value * count;
}

static void *count_in_thread(void *next_own)
{
    lode_pe_attach_thread();
    return (void *)(intptr_t)((number_function *)next_own)();
}

static void use_library(void)
{
    lode_pe *front = lode_pe_open("front.dll", NULL);
    lode_pe *library = lode_pe_open("library.dll", NULL);
    assert(front && library && !lode_pe_function(library, "none") && !lode_pe_ordinal(library, 99));
    assert(lode_pe_function(front, "by_ordinal") == lode_pe_ordinal(library, 9));
    int count = ((number_function *)lode_pe_function(front, "by_name"))();
    double product = ((apply_function *)lode_pe_function(library, "apply"))(scale, 1.5);
    assert(count == 11 && *(int *)lode_pe_data(library, "counter") == 11 && product == 4.5);

    number_function *next_own = (number_function *)lode_pe_function(library, "next_own");
    pthread_t thread;
    void *result;
    next_own();
    pthread_create(&thread, NULL, count_in_thread, (void *)next_own);
    pthread_join(thread, &result);
    count = next_own();
    assert((intptr_t)result == 41 && count == 42);
    lode_pe_close(library);
    lode_pe_close(front);
}

static void open_from_memory(void)
{
    static char bytes[1 << 20];
    FILE *file = fopen("library.dll", "rb");
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    lode_pe_error error;
    lode_pe *library = lode_pe_open_memory(bytes, size, "copy.dll", &error);
    assert(library && *(int *)lode_pe_data(library, "counter") == 10);
    lode_pe_close(library);
    library = lode_pe_open_memory(bytes, 2000, "cut.dll", &error);
    assert(!library && strstr(error.message, "cut.dll: error: "));
    library = lode_pe_open("none.dll", &error);
    assert(!library && strstr(error.message, "No such file"));
}

int main(int count, char **arguments)
{
    if (count != 3 || chdir(arguments[2]) != 0)
        return EXIT_FAILURE;
    compress_with_dll(arguments[1]);
    use_library();
    open_from_memory();
    return EXIT_SUCCESS;
}
