// A stream's words in device memory. Each launch leaves `finished` and `total` zero.
struct Control { u32 faulted; u32 prints; u32 finished; u32 unused; u64 total; };
// A fault or a print, in pinned memory.
struct alignas(16) Record { u32 ready; u32 site; u64 variant; u32 payload[PAYLOAD_BYTES / 4]; };
struct Status { Control* control; Record* fault; Record* prints; u64 variant; };

// Any value as whole words, to be shuffled or stored one by one.
template <class T> struct alignas(alignof(T) > 4 ? alignof(T) : 4) Padded { T value; };
template <class T> struct Words {
    static constexpr u32 COUNT = sizeof(Padded<T>) / 4;
    u32 at[COUNT];
};
template <class T> WL_FN Words<T> to_words(const T& value) { return wl::bit_cast<Words<T>>(Padded<T>{value}); }
template <class T> WL_FN T from_words(const Words<T>& words) { return wl::bit_cast<Padded<T>>(words).value; }

template <class Payload> WL_FN void fill_record(Record* record, u64 variant, u32 site, const Payload& payload) {
    record->site = site;
    record->variant = variant;
    const Words<Payload> words = to_words(payload);
    WL_UNROLL for (u32 word = 0; word < words.COUNT; ++word) record->payload[word] = words.at[word];
}

// The first thread to fault raises the flag and describes the fault.
template <class Payload> WL_COLD void raise(Control* control, Record* record, u64 variant, u32 site, Payload payload) {
    if (wl::atomic_compare_exchange(&control->faulted, 0, 1) != 0) return;
    fill_record(record, variant, site, payload);
    wl::store_to_host(&record->ready, 1);
}

struct Context {
    const Status& status;

    template <class Payload> WL_FN void fault(u32 site, const Payload& payload) {
        raise(status.control, status.fault, status.variant, site, payload);
    }

    template <class Payload> WL_FN void print(u32 site, const Payload& payload) {
        // The count stops short of wrapping, which would let two threads share a record.
        if (wl::load_relaxed(&status.control->prints) >> 31) return;
        const u32 number = wl::atomic_add(&status.control->prints, 1);
        if (number < PRINT_CAPACITY) fill_record(status.prints + number, status.variant, site, payload);
    }
};

// Sends a result to the host, each word of it beside the ticket that says it has arrived.
template <class T> WL_FN void publish(u64* slot, u32 ticket, bool faulted, const T& value) {
    const Words<T> words = to_words(value);
    const u64 stamp = u64(faulted ? ticket | TICKET_FAULTED : ticket) << 32;
    WL_UNROLL for (u32 word = 0; word < words.COUNT; ++word) ((volatile u64*)slot)[word] = stamp | words.at[word];
}
