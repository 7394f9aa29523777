/* The system calls of Pintos's user programs, for tests that use no library. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

static inline int call(long number, long first, long second, long third)
{
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third)
                     : "rcx", "r11", "memory");
    return (int)number;
}

#define CALL(number, first, second, third) \
    call(number, (long)(first), (long)(second), (long)(third))

#define halt() CALL(0, 0, 0, 0)
#define exit(status) CALL(1, status, 0, 0)
#define fork(name) CALL(2, name, 0, 0)
#define exec(line) CALL(3, line, 0, 0)
#define wait(id) CALL(4, id, 0, 0)
#define create(name, size) CALL(5, name, size, 0)
#define remove(name) CALL(6, name, 0, 0)
#define open(name) CALL(7, name, 0, 0)
#define filesize(descriptor) CALL(8, descriptor, 0, 0)
#define read(descriptor, buffer, size) CALL(9, descriptor, buffer, size)
#define write(descriptor, data, size) CALL(10, descriptor, data, size)
#define seek(descriptor, offset) CALL(11, descriptor, offset, 0)
#define tell(descriptor) CALL(12, descriptor, 0, 0)
#define close(descriptor) CALL(13, descriptor, 0, 0)
#define dup2(old, new) CALL(22, old, new, 0)

static inline size_t length(const char *text)
{
    size_t size = 0;
    while (text[size])
        size++;
    return size;
}

static inline bool equal(const char *left, const char *right)
{
    while (*left && *left == *right) {
        left++;
        right++;
    }
    return *left == *right;
}

static inline void print(const char *text)
{
    write(1, text, length(text));
}

/* A failed check is printed, and its line is the exit status. */
#define CHECK(condition) \
    ((condition) ? (void)0 : (print("failed: " #condition "\n"), (void)exit(__LINE__)))

/* The status of a child that evaluates the expression, and exits with 0 if it survives. */
#define IN_CHILD(expression)        \
    ({                              \
        int child_ = fork("child"); \
        if (child_ == 0) {          \
            (void)(expression);     \
            exit(0);                \
        }                           \
        wait(child_);               \
    })
