// The C interface of emulator.rs. A function that returns text returns null for success.
#pragma once
#include <cstddef>
#include <cstdint>

struct Shape {
    uint32_t wave_width, multiprocessors, max_block, max_scratch_bytes;
    uint64_t free_bytes, total_bytes;
};

struct Compiled {
    size_t function, argument_bytes;
    uint32_t max_threads, shared_bytes;
};

extern "C" {
Shape emulator_shape();
void* emulator_allocate(size_t bytes);
const char* emulator_free(void* address);
const char* emulator_copy(void* to, const void* from, size_t bytes);
const char* emulator_fill(void* to, uint8_t value, size_t bytes);
const char* emulator_compile(const char* text, const char* entry, Compiled* out);
const char* emulator_launch(const Compiled* kernel, uint32_t grid, uint32_t block, uint32_t scratch_bytes,
                            const char* arguments);
}
