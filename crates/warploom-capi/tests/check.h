/* What the C tests share: a handle on the device that WARPLOOM_DEVICE names, arrays there, and assertions. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <warploom.h>

static warploom_handle handle;

static inline void fail(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: %s\nlast error: %s\n", file, line, condition, warploom_last_error());
    exit(1);
}

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
#define OK(call) CHECK((call) == warploom_status_success)
#define FAILS(status, words, call) CHECK((call) == warploom_status_##status && strstr(warploom_last_error(), words))

/* An array of exactly this size on the device. It lasts as long as the test. */
static inline void *uploaded(const void *data, size_t bytes) {
    warploom_buffer buffer;
    void *pointer;
    OK(warploom_create_buffer(handle, &buffer, bytes, &pointer));
    if (data) OK(warploom_upload(handle, pointer, data, bytes));
    return pointer;
}

static inline int holds(const void *pointer, const void *expected, size_t bytes) {
    char found[1024];
    OK(warploom_download(handle, found, pointer, bytes));
    return memcmp(found, expected, bytes) == 0;
}

#define LIST(type, ...) (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__})
#define ARRAY(type, ...) ((type *)uploaded(LIST(type, __VA_ARGS__)))
#define ZEROS(type, count) ((type *)uploaded(NULL, (count) * sizeof(type)))
#define HOLDS(pointer, type, ...) CHECK(holds(pointer, LIST(type, __VA_ARGS__)))
#define DOUBLES(...) ARRAY(double, __VA_ARGS__)
#define INTS(...) ARRAY(int32_t, __VA_ARGS__)
