/* Checks the emulated runtime's struct layouts and enum values against HIP's own header. It runs on gfx1103, as an APU. */
#include <assert.h>
#include <hip/hip_runtime_api.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#define FACT(field, attribute, expected) \
    assert(!hipDeviceGetAttribute(&value, hipDeviceAttribute##attribute, 0)); \
    assert(value == (expected) && device.field == (expected))
#define NAMED(error) assert(!strcmp(hipGetErrorName(error), #error))

static void properties(void) {
    struct { hipDeviceProp_t device; int guard; } place = {.guard = 7};
    assert(!hipGetDeviceProperties(&place.device, 0) && place.guard == 7);
    hipDeviceProp_t device = place.device;
    assert(!strcmp(device.gcnArchName, "gfx1103") && !strcmp(device.name, "Emulated gfx1103"));
    assert(device.totalGlobalMem == 16ul << 30);
    int value;
    FACT(sharedMemPerBlock, MaxSharedMemoryPerBlock, 65536);
    FACT(maxSharedMemoryPerMultiProcessor, MaxSharedMemoryPerMultiprocessor, 65536);
    FACT(warpSize, WarpSize, 32);
    FACT(maxThreadsPerBlock, MaxThreadsPerBlock, 1024);
    FACT(maxThreadsDim[0], MaxBlockDimX, 1024);
    FACT(maxThreadsDim[1], MaxBlockDimY, 1024);
    FACT(maxThreadsDim[2], MaxBlockDimZ, 1024);
    FACT(maxGridSize[0], MaxGridDimX, 2147483647);
    FACT(maxGridSize[1], MaxGridDimY, 65536);
    FACT(maxGridSize[2], MaxGridDimZ, 65536);
    FACT(clockRate, ClockRate, 2000000);
    FACT(major, ComputeCapabilityMajor, 11);
    FACT(minor, ComputeCapabilityMinor, 0);
    FACT(multiProcessorCount, MultiprocessorCount, 6);
    FACT(multiProcessorCount, PhysicalMultiProcessorCount, 6);
    FACT(memoryClockRate, MemoryClockRate, 1200000);
    FACT(memoryBusWidth, MemoryBusWidth, 256);
    FACT(l2CacheSize, L2CacheSize, 4 << 20);
    FACT(maxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor, 2048);
#if HIP_VERSION_MAJOR >= 6
    FACT(integrated, Integrated, 1);
#endif
    FACT(directManagedMemAccessFromHost, DirectManagedMemAccessFromHost, 1);
    FACT(managedMemory, ManagedMemory, 1);
#if HIP_VERSION_MAJOR < 6
    assert(device.gcnArch == 1103);
#else
    FACT(memoryPoolsSupported, MemoryPoolsSupported, 1);
#endif
}

/* HIP 5 numbers the kinds of memory otherwise, and its rocBLAS does not ask for them. */
#if HIP_VERSION_MAJOR >= 6
static void pointers(void) {
    char *device, *host, *managed, own;
    assert(!hipMalloc((void **)&device, 8) && !hipHostMalloc((void **)&host, 8, 0));
    assert(!hipMallocManaged((void **)&managed, 8, hipMemAttachGlobal));
    hipPointerAttribute_t found;
    assert(!hipPointerGetAttributes(&found, device + 7) && found.type == hipMemoryTypeDevice);
    assert(found.devicePointer == device + 7 && !found.hostPointer);
    assert(!hipPointerGetAttributes(&found, host) && found.type == hipMemoryTypeHost && found.hostPointer == host);
    assert(!hipPointerGetAttributes(&found, managed) && found.type == hipMemoryTypeManaged && found.isManaged);
    assert(!hipPointerGetAttributes(&found, &own) && found.type == hipMemoryTypeUnregistered);
}
#endif

static void capture(void) {
    hipStream_t stream;
    hipStreamCaptureStatus status;
    assert(!hipStreamCreate(&stream) && !hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    assert(!hipStreamIsCapturing(stream, &status) && status == hipStreamCaptureStatusActive);
    assert(!hipStreamIsCapturing(hipStreamPerThread, &status) && status == hipStreamCaptureStatusNone);
}

static void errors(void) {
    NAMED(hipSuccess);
    NAMED(hipErrorInvalidValue);
    NAMED(hipErrorOutOfMemory);
    NAMED(hipErrorInvalidConfiguration);
    NAMED(hipErrorInvalidPitchValue);
    NAMED(hipErrorMissingConfiguration);
    NAMED(hipErrorInvalidDeviceFunction);
    NAMED(hipErrorInvalidDevice);
    NAMED(hipErrorInvalidImage);
    NAMED(hipErrorNoBinaryForGpu);
    NAMED(hipErrorFileNotFound);
    NAMED(hipErrorInvalidHandle);
    NAMED(hipErrorIllegalState);
    NAMED(hipErrorNotFound);
    NAMED(hipErrorLaunchFailure);
    NAMED(hipErrorNotSupported);
    NAMED(hipErrorStreamCaptureUnsupported);
}

/* The numbers and the layout by which Taut uses the real runtime. The layout is printed as Rust prints it. */
static void as_a_client(void) {
    assert(hipErrorOutOfMemory == 2 && hipErrorNotFound == 500 && hipErrorIllegalAddress == 700);
    assert(hipErrorLaunchTimeOut == 702 && hipErrorAssert == 710 && hipErrorLaunchFailure == 719);
    assert(hipMemcpyHostToDevice == 1 && hipMemcpyDeviceToHost == 2 && hipMemcpyDeviceToDevice == 3);
    assert((size_t)HIP_LAUNCH_PARAM_BUFFER_POINTER == 1 && (size_t)HIP_LAUNCH_PARAM_BUFFER_SIZE == 2);
    assert((size_t)HIP_LAUNCH_PARAM_END == 3 && HIP_VERSION / 10000000 == HIP_VERSION_MAJOR);
#define AT(field) offsetof(hipDeviceProp_t, field)
    printf("PropertiesLayout { bytes: %zu, name: %zu, total_global_mem: %zu, multi_processor_count: %zu, "
           "gcn_arch_name: %zu, direct_managed_mem_access_from_host: %zu }",
           sizeof(hipDeviceProp_t), AT(name), AT(totalGlobalMem), AT(multiProcessorCount), AT(gcnArchName),
           AT(directManagedMemAccessFromHost));
}

int main(void) {
    as_a_client();
    properties();
#if HIP_VERSION_MAJOR >= 6
    pointers();
#endif
    capture();
    errors();
}
