/* Multiplies two matrices with a kernel that is generated on the spot, and then with the one that a library picks.
 *
 *     cc gemm.c $(pkg-config --cflags --libs taut) -o gemm && ./gemm [LIBRARY]
 */
#include <stdio.h>
#include <stdlib.h>
#include <taut.h>

enum { M = 70, N = 50, K = 90 };
static float a[M][K], b[N][K], d[N][M];

static void need(taut_status status) {
    if (status != TAUT_OK) {
        fprintf(stderr, "error: %s\n", taut_last_error());
        exit(1);
    }
}

static uint64_t upload(const taut_device *device, const void *from, size_t bytes) {
    uint64_t address;
    need(taut_allocate(device, bytes, &address));
    need(taut_upload(device, address, from, bytes));
    return address;
}

/* Column i of A holds i, and column j of B holds j. So D[i, j] is K i j. */
static const char *verdict(const taut_device *device, const taut_gemm *gemm, int times) {
    need(taut_download(device, d, gemm->d.address, sizeof d));
    for (int at = 0; at < M * N; at++)
        if (d[at / M][at % M] != (float)(times * K * (at % M) * (at / M))) return "wrong";
    return "right";
}

int main(int count, char **arguments) {
    taut_device *device;
    taut_status status = taut_device_open(0, NULL, &device);
    if (status == TAUT_ERROR_NO_GPU) {
        printf("%s. The emulator stands in.\n", taut_last_error());
        status = taut_device_emulated("gfx1100", &device);
    }
    need(status);

    for (int at = 0; at < M * K; at++) a[at / K][at % K] = (float)(at / K);
    for (int at = 0; at < N * K; at++) b[at / K][at % K] = (float)(at / K);
    taut_gemm gemm = taut_gemm_new(TAUT_F32, TAUT_F32, TAUT_F32, M, N, K);
    gemm.transpose_a = TAUT_TRANSPOSED;
    gemm.a.address = upload(device, a, sizeof a);
    gemm.b.address = upload(device, b, sizeof b);
    gemm.d.address = upload(device, d, sizeof d);

    need(taut_run_gemm(device, &gemm));
    printf("A generated kernel is %s.\n", verdict(device, &gemm, 1));

    if (count > 1) {
        taut_library *library;
        taut_selection *selection;
        gemm.beta[0] = 1;
        need(taut_library_open(arguments[1], device, &library));
        need(taut_select(library, &gemm, &selection));
        need(taut_run(device, selection));
        printf("%s is %s.\n", taut_selection_kernel(selection), verdict(device, &gemm, 2));
        taut_selection_free(selection);
        taut_library_close(library);
    }

    need(taut_free(device, gemm.a.address));
    need(taut_free(device, gemm.b.address));
    need(taut_free(device, gemm.d.address));
    taut_device_close(device);
}
