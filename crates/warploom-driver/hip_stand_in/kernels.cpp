// HIP's modules and launches, and a hipRTC whose code object is just the source: "SYMBOL\0ENTRY\0TEXT\0".
#include <cstring>
#include <string>

#include "emulator.h"
#include "streams.h"

struct ihipModuleSymbol_t {
    Compiled kernel;
    int device;
};

struct ihipModule_t {
    std::string symbol;
    ihipModuleSymbol_t function;
};

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
    const char* symbol = (const char*)image;
    const char* entry = symbol + strlen(symbol) + 1;
    Compiled kernel;
    REQUIRE(!emulator_compile(entry + strlen(entry) + 1, entry, &kernel), hipErrorInvalidImage);
    *module = new ihipModule_t{symbol, {kernel, current_device}};
    return hipSuccess;
}

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
    REQUIRE(module->symbol == name, hipErrorNotFound);
    *function = &module->function;
    return hipSuccess;
}

hipError_t hipFuncGetAttribute(int* value, hipFunction_attribute attribute, hipFunction_t function) {
    if (attribute == HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK) *value = function->kernel.max_threads;
    else if (attribute == HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) *value = function->kernel.shared_bytes;
    else return hipErrorInvalidValue;
    return hipSuccess;
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid, unsigned grid_y, unsigned grid_z,
                                 unsigned block, unsigned block_y, unsigned block_z, unsigned scratch_bytes,
                                 hipStream_t stream, void** parameters, void** extra) {
    STREAM(stream);
    REQUIRE(function->device == current_device, hipErrorInvalidDevice);
    REQUIRE(grid_y == 1 && grid_z == 1 && block_y == 1 && block_z == 1, hipErrorInvalidConfiguration);
    REQUIRE(grid && block && uint64_t(grid) * block <= UINT32_MAX, hipErrorInvalidConfiguration);
    REQUIRE(block <= function->kernel.max_threads, hipErrorLaunchFailure);
    REQUIRE(function->kernel.shared_bytes + scratch_bytes <= emulator_shape().max_scratch_bytes, hipErrorInvalidValue);
    REQUIRE(parameters && !extra, hipErrorInvalidValue);
    std::string arguments((const char*)parameters[0], function->kernel.argument_bytes);
    stream->push([=] { return emulator_launch(&function->kernel, grid, block, scratch_bytes, arguments.data()); });
    return hipSuccess;
}

// The real hipRTC needs no GPU and has tests of its own, so these few calls are not held to its header.
struct Program {
    std::string text, log, image;
};

#pragma GCC diagnostic ignored "-Wmissing-declarations"
extern "C" {
int amd_comgr_get_isa_metadata(const char* target, uint64_t*) { return !strstr(target, "--gfx90a"); }
int amd_comgr_destroy_metadata(uint64_t) { return 0; }

int hiprtcCreateProgram(Program** program, const char* text, const char*, int, const char**, const char**) {
    *program = new Program{text, "", ""};
    return 0;
}

// The prelude ends at the second line marker, which names the entry. The emulated device puts its own in its place.
int hiprtcCompileProgram(Program* program, int, const char**) {
    const std::string marker = "\n#line 1 \"", &all = program->text;
    size_t name = all.find(marker) + marker.size(), end = all.find("\"\n", name);
    std::string entry = all.substr(name, end - name), text = all.substr(end + 2, all.size() - end - 3);
    Compiled kernel;
    const char* error = emulator_compile(text.c_str(), entry.c_str(), &kernel);
    program->log = error ? error : "";
    program->image = entry + "_kernel" + '\0' + entry + '\0' + text + '\0';
    return error ? 6 : 0;
}

int hiprtcGetProgramLogSize(Program* program, size_t* bytes) { return *bytes = program->log.size(), 0; }
int hiprtcGetProgramLog(Program* program, char* log) { return program->log.copy(log, std::string::npos), 0; }
int hiprtcGetCodeSize(Program* program, size_t* bytes) { return *bytes = program->image.size(), 0; }
int hiprtcGetCode(Program* program, char* image) { return program->image.copy(image, std::string::npos), 0; }
int hiprtcDestroyProgram(Program** program) { return delete std::exchange(*program, nullptr), 0; }
}
