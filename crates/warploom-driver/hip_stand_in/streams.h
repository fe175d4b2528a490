// Streams that do their work as late as HIP allows, so that a missing wait gives a wrong answer every time.
#pragma once
#include <hip/hip_runtime_api.h>

#include <chrono>
#include <cstdio>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

// One command. It returns null, or what went wrong.
using Work = std::function<const char*()>;

struct ihipGraph {
    std::vector<Work> work;
};

struct ihipStream_t {
    int device;
    std::deque<Work> queue = {};
    ihipGraph* capture = nullptr;
    bool failed = false;
    std::shared_ptr<bool> life = std::make_shared<bool>();

    void step() {
        if (queue.empty()) return;
        Work work = std::move(queue.front());
        queue.pop_front();
        if (const char* error = work()) {
            fprintf(stderr, "HIP stand-in: %s\n", error);
            failed = true;
        }
    }

    void push(Work work) {
        if (capture) return capture->work.push_back(std::move(work));
        queue.push_back(std::move(work));
        if (queue.size() > 4096) step();
    }

    hipError_t status() {
        if (std::exchange(failed, false)) return hipErrorLaunchFailure;
        return queue.empty() ? hipSuccess : hipErrorNotReady;
    }

    void drain() {
        while (!queue.empty()) step();
    }
};

// One recording of an event. Its stream lives at least until it is reached.
struct Mark {
    ihipStream_t* stream;
    std::weak_ptr<bool> life;
    bool reached = false;
    std::chrono::steady_clock::time_point time = {};

    void reach() {
        while (!reached) stream->step();
    }
};

// Every call holds this lock.
inline std::mutex calls;
#define LOCKED std::lock_guard<std::mutex> lock(calls)
#define REQUIRE(condition, error) \
    if (!(condition)) return error

constexpr int MAX_DEVICES = 2;
inline thread_local int current_device = 0;
inline ihipStream_t null_streams[MAX_DEVICES] = {{0}, {1}};
inline std::set<ihipStream_t*> streams = {&null_streams[0], &null_streams[1]};

// Stricter than HIP: a stream must belong to the thread's current device.
#define STREAM(stream)                                   \
    LOCKED;                                              \
    if (!stream) stream = &null_streams[current_device]; \
    REQUIRE(streams.count(stream) && stream->device == current_device, hipErrorInvalidHandle)
