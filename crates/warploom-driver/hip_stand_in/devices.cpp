// HIP's devices and their memory. HIP_STAND_IN_DEVICES (0 to 2) and HIP_STAND_IN_ARCHITECTURE change what is found.
#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "emulator.h"
#include "streams.h"

static const char* setting(const char* name, const char* otherwise) {
    const char* value = getenv(name);
    return value ? value : otherwise;
}

static int device_count() {
    if (*setting("HIP_VISIBLE_DEVICES", "0") == '-') return 0;
    return std::min(atoi(setting("HIP_STAND_IN_DEVICES", "1")), MAX_DEVICES);
}

#define DEVICE(device) REQUIRE(device >= 0 && device < device_count(), hipErrorInvalidDevice)

template <class T, class Value> static hipError_t give(T* out, Value value) {
    *out = value;
    return hipSuccess;
}

hipError_t hipInit(unsigned flags) { return flags == 0 ? hipSuccess : hipErrorInvalidValue; }
hipError_t hipRuntimeGetVersion(int* version) { return give(version, HIP_VERSION); }
hipError_t hipGetDevice(int* device) { return give(device, current_device); }

hipError_t hipDrvGetErrorName(hipError_t error, const char** name) {
    return give(name, error == hipErrorLaunchFailure ? "hipErrorLaunchFailure" : "a refusal");
}
hipError_t hipDrvGetErrorString(hipError_t, const char** text) { return give(text, "from the stand-in"); }

hipError_t hipGetDeviceCount(int* count) {
    *count = device_count();
    return *count ? hipSuccess : hipErrorNoDevice;
}

hipError_t hipSetDevice(int device) {
    DEVICE(device);
    return give(&current_device, device);
}

hipError_t hipDeviceGet(hipDevice_t* device, int ordinal) {
    DEVICE(ordinal);
    return give(device, ordinal);
}

hipError_t hipDeviceGetName(char* name, int length, hipDevice_t device) {
    DEVICE(device);
    snprintf(name, length, "HIP stand-in %d", device);
    return hipSuccess;
}

hipError_t hipDeviceTotalMem(size_t* bytes, hipDevice_t device) {
    DEVICE(device);
    return give(bytes, emulator_shape().total_bytes);
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
    DEVICE(device);
    memset(properties, '?', sizeof *properties);
    const char* architecture = setting("HIP_STAND_IN_ARCHITECTURE", "gfx90a:sramecc+:xnack-");
    snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "%s", architecture);
    return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device) {
    DEVICE(device);
    Shape shape = emulator_shape();
    switch (attribute) {
        case hipDeviceAttributeWarpSize: return give(value, shape.wave_width);
        case hipDeviceAttributeMultiprocessorCount: return give(value, shape.multiprocessors);
        case hipDeviceAttributeMaxThreadsPerMultiProcessor:
        case hipDeviceAttributeMaxThreadsPerBlock: return give(value, shape.max_block);
        case hipDeviceAttributeMaxGridDimX: return give(value, INT32_MAX);
        case hipDeviceAttributeMaxSharedMemoryPerBlock: return give(value, shape.max_scratch_bytes);
        case hipDeviceAttributeL2CacheSize: return give(value, 8 << 20);
        default: return hipErrorInvalidValue;
    }
}

hipError_t hipMemGetInfo(size_t* free, size_t* total) {
    Shape shape = emulator_shape();
    *free = shape.free_bytes;
    return give(total, shape.total_bytes);
}

hipError_t hipGetLastError() { return hipSuccess; }

hipError_t hipMalloc(void** address, size_t bytes) {
    *address = emulator_allocate(bytes);
    return *address ? hipSuccess : hipErrorOutOfMemory;
}

// Stricter than HIP: it waits for nothing, so work that is still queued finds the memory gone.
hipError_t hipFree(void* address) { return emulator_free(address) ? hipErrorInvalidValue : hipSuccess; }

hipError_t hipHostMalloc(void** host, size_t bytes, unsigned flags) {
    REQUIRE(flags == (hipHostMallocPortable | hipHostMallocMapped | hipHostMallocCoherent), hipErrorInvalidValue);
    REQUIRE(posix_memalign(host, 4096, bytes) == 0, hipErrorOutOfMemory);
    memset(*host, '?', bytes);
    return hipSuccess;
}

hipError_t hipHostGetDevicePointer(void** device, void* host, unsigned flags) {
    REQUIRE(host && flags == 0, hipErrorInvalidValue);
    return give(device, host);
}

hipError_t hipHostFree(void* host) {
    hipError_t status = hipDeviceSynchronize();
    free(host);
    return status;
}

// Even pageable memory is read late, since HIP does not promise otherwise.
hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind kind, hipStream_t stream) {
    STREAM(stream);
    REQUIRE(kind == hipMemcpyDefault, hipErrorInvalidMemcpyDirection);
    stream->push([=] { return emulator_copy(to, from, bytes); });
    return hipSuccess;
}

hipError_t hipMemsetD8Async(hipDeviceptr_t to, unsigned char value, size_t bytes, hipStream_t stream) {
    STREAM(stream);
    stream->push([=] { return emulator_fill(to, value, bytes); });
    return hipSuccess;
}
