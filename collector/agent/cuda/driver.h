#pragma once

#include <array>

#include "collector/agent/flight/flight_record.h"

// The agent's own questions to the CUDA driver, which it never loads itself. None is signal-safe.
// tests/jobs/programs/driver_declarations.cu checks the constants against cuda.h.
namespace inquest::agent {

inline constexpr int kCudaNotReady = 600;
inline constexpr int kCudaNotInitialized = 3;
inline constexpr int kCudaMemoryHost = 1;
inline constexpr flight::Word kCudaLegacyStream = 1;
inline constexpr flight::Word kCudaPerThreadStream = 2;
inline constexpr int kCudaRelaxedCapture = 2;
inline constexpr int kCudaNonBlockingStream = 1;
inline constexpr std::size_t kCudaStreamInLaunchConfig = 32;  // bytes from its start
// The memory type, whether it is managed, the device, and the allocation's start and size.
inline constexpr std::array kCudaPointerAttributes = {2, 8, 9, 11, 12};
// After these the context cannot be used again.
inline constexpr std::array kCudaStickyErrors = {214, 220, 226, 700, 702, 710, 714,
                                                 715, 716, 717, 718, 719, 721};

// Looks up the driver's functions in the library that holds `entry_point`.
void find_driver(const void* entry_point);

// The memory stays `unknown` if the driver gives no answer, and is `host` if it does not know the address.
flight::PointerQuery ask_driver(flight::Word address);

// For the queries that the recorder left in the record. It can block for good on the driver's lock.
void answer_pointer_queries();

// Of the calling thread; -1 if there is none.
int current_device();

// Of the calling thread; zero if there is none.
flight::Word current_context();

// Gives a context a trifle to do, beside its own work, and returns whether that was done in time.
bool still_works(flight::Word context, std::int64_t timeout);

// Null if the driver cannot say.
const char* kernel_name(flight::Word function);

// Returns how many parameters a kernel has; zero if the driver cannot say, or they do not fit.
std::size_t parameter_sizes(flight::Word function, std::span<std::uint16_t> sizes);

// Whether a stream of the calling thread's context has work left. It upsets no capture of a graph.
bool is_busy(flight::Word stream);

}  // namespace inquest::agent
