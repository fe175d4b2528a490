// HIP's streams, events and graphs.
#include "streams.h"

struct ihipEvent_t {
    bool timed;
    std::shared_ptr<Mark> mark;
};

// ROCm 6.2 reads the event's stream, even if that has been destroyed.
#define OF_LIVE_STREAM(event) REQUIRE(!event->mark || !event->mark->life.expired(), hipErrorContextIsDestroyed)

struct hipGraphExec {
    std::shared_ptr<ihipGraph> graph;
};

hipError_t hipDeviceSynchronize() {
    LOCKED;
    hipError_t result = hipSuccess;
    for (ihipStream_t* stream : streams) {
        REQUIRE(!stream->capture, hipErrorStreamCaptureUnsupported);
        if (stream->device != current_device) continue;
        stream->drain();
        if (stream->failed) result = hipErrorLaunchFailure;
    }
    return result;
}

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags) {
    LOCKED;
    REQUIRE(flags == hipStreamNonBlocking, hipErrorInvalidValue);
    streams.insert(*stream = new ihipStream_t{current_device});
    return hipSuccess;
}

hipError_t hipStreamDestroy(hipStream_t stream) {
    REQUIRE(stream, hipErrorInvalidHandle);
    STREAM(stream);
    stream->drain();
    streams.erase(stream);
    delete stream;
    return hipSuccess;
}

hipError_t hipStreamQuery(hipStream_t stream) {
    STREAM(stream);
    hipError_t status = stream->status();
    stream->step();
    return status;
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
    STREAM(stream);
    stream->drain();
    return stream->status();
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags) {
    STREAM(stream);
    REQUIRE(event && flags == 0, hipErrorInvalidValue);
    if (event->mark) stream->push([mark = event->mark] { return mark->reach(), nullptr; });
    return hipSuccess;
}

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned flags) {
    REQUIRE(flags == hipEventDefault || flags == hipEventDisableTiming, hipErrorInvalidValue);
    *event = new ihipEvent_t{flags == hipEventDefault, nullptr};
    return hipSuccess;
}

hipError_t hipEventDestroy(hipEvent_t event) {
    LOCKED;
    delete event;
    return hipSuccess;
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
    STREAM(stream);
    REQUIRE(!event->mark || event->mark->reached, hipErrorIllegalState);
    event->mark = std::make_shared<Mark>(Mark{stream, stream->life});
    stream->push([mark = event->mark] {
        mark->reached = true;
        mark->time = std::chrono::steady_clock::now();
        return nullptr;
    });
    return hipSuccess;
}

hipError_t hipEventQuery(hipEvent_t event) {
    LOCKED;
    OF_LIVE_STREAM(event);
    if (!event->mark || event->mark->reached) return hipSuccess;
    event->mark->stream->step();
    return hipErrorNotReady;
}

hipError_t hipEventSynchronize(hipEvent_t event) {
    LOCKED;
    OF_LIVE_STREAM(event);
    if (event->mark) event->mark->reach();
    return hipSuccess;
}

hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t stop) {
    LOCKED;
    REQUIRE(start->timed && stop->timed && start->mark && stop->mark, hipErrorInvalidHandle);
    REQUIRE(start->mark->reached && stop->mark->reached, hipErrorNotReady);
    *milliseconds = std::chrono::duration<float, std::milli>(stop->mark->time - start->mark->time).count();
    return hipSuccess;
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode) {
    REQUIRE(stream && mode == hipStreamCaptureModeRelaxed, hipErrorInvalidValue);
    STREAM(stream);
    REQUIRE(!stream->capture, hipErrorIllegalState);
    stream->capture = new ihipGraph;
    return hipSuccess;
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph) {
    STREAM(stream);
    *graph = std::exchange(stream->capture, nullptr);
    return *graph ? hipSuccess : hipErrorIllegalState;
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* executable, hipGraph_t graph, unsigned long long flags) {
    REQUIRE(graph && flags == 0, hipErrorInvalidValue);
    *executable = new hipGraphExec{std::make_shared<ihipGraph>(*graph)};
    return hipSuccess;
}

hipError_t hipGraphDestroy(hipGraph_t graph) {
    delete graph;
    return hipSuccess;
}

hipError_t hipGraphLaunch(hipGraphExec_t executable, hipStream_t stream) {
    STREAM(stream);
    stream->push([queued = std::weak_ptr(executable->graph)]() -> const char* {
        auto graph = queued.lock();
        if (!graph) return "a graph was destroyed while a launch of it was queued";
        for (const Work& work : graph->work)
            if (const char* error = work()) return error;
        return nullptr;
    });
    return hipSuccess;
}

hipError_t hipGraphExecDestroy(hipGraphExec_t executable) {
    LOCKED;
    delete executable;
    return hipSuccess;
}
