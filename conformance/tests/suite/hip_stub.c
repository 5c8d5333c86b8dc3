/* A HIP runtime that only counts its GPUS, all of them gfx1030. Like HIP 5 on Linux, it has the older layout of the
 * properties, and only the C++ name of hipExtModuleLaunchKernel. */
#include <string.h>

#define REFUSED(name) int name(void) { return 1; }

int hipGetDeviceCount(int *count) { return (*count = GPUS) ? 0 : 100; }
int hipRuntimeGetVersion(int *version) { *version = 50500000; return 0; }
int hipGetDeviceProperties(char *properties, int gpu) {
    if (gpu >= GPUS) return 101;
    strcpy(properties + 396, "gfx1030");
    return 0;
}
const char *hipGetErrorName(int status) { return status == 100 ? "hipErrorNoDevice" : "hipErrorInvalidValue"; }

REFUSED(hipGetLastError) REFUSED(hipGetDevice) REFUSED(hipSetDevice)
REFUSED(hipMalloc) REFUSED(hipFree) REFUSED(hipMemcpyAsync) REFUSED(hipStreamSynchronize)
REFUSED(hipModuleLoadData) REFUSED(hipModuleUnload) REFUSED(hipModuleGetFunction) REFUSED(hipModuleLaunchKernel)
REFUSED(hipEventCreate) REFUSED(hipEventDestroy) REFUSED(hipEventRecord) REFUSED(hipEventSynchronize)
REFUSED(hipEventElapsedTime)
REFUSED(_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j)
