/* Prints the launches of one GEMM, and sees that misuse gives errors. */
#include <assert.h>
#include <stdio.h>
#include <taut.h>

int main(int count, char **arguments) {
    taut_library *library;
    taut_selection *selection;
    taut_device *device;
    assert(count == 2 && taut_device_open(0, NULL, &device) == TAUT_ERROR_NO_GPU && !device);
    assert(taut_library_open_for(arguments[1], "gfx1030", 0, 0, &library) == TAUT_ERROR_LIBRARY && !library);
    assert(strstr(taut_last_error(), "only for gfx1100"));
    assert(taut_library_open_for(NULL, "gfx1100", 0, 0, &library) == TAUT_ERROR_INVALID);
    assert(strstr(taut_last_error(), "`folder` is null"));
    assert(taut_library_open_for(arguments[1], "gfx1100", 0, 0, &library) == TAUT_OK);

    taut_gemm gemm = taut_gemm_new(TAUT_F16, TAUT_F16, TAUT_F32, 24, 16, 32800), bad;
    gemm.batch = 2, gemm.transpose_a = TAUT_TRANSPOSED, gemm.alpha[0] = 2, gemm.beta[0] = 3;
    gemm.a.address = 0xa00, gemm.b.address = 0xb00, gemm.c.address = 0xd00, gemm.d.address = 0xe00;
    gemm.a.ld = 32808, gemm.b.stride = 0;
    gemm.bias = 0xf00, gemm.bias_type = TAUT_BF16, gemm.activation = TAUT_SILU;
    gemm.scale_a = 0x100, gemm.scale_b = 0x200;

    bad = gemm, bad.size = 8;
    assert(taut_select(library, &bad, &selection) == TAUT_ERROR_INVALID && !selection);
    bad = gemm, bad.compute = 99;
    assert(taut_select(library, &bad, &selection) == TAUT_ERROR_INVALID);
    bad = gemm, bad.pointer_arrays = 1;
    assert(taut_select(library, &bad, &selection) == TAUT_ERROR_UNSUPPORTED);
    bad = gemm, bad.workspace_limit = 0;
    assert(taut_select(library, &bad, &selection) == TAUT_OK && taut_selection_workspace_bytes(selection) == 0);
    taut_selection_free(selection);

    /* As a later header would have it. */
    struct { taut_gemm gemm; uint64_t later; } longer = {gemm, 1};
    longer.gemm.size = sizeof longer;
    assert(taut_select(library, &longer.gemm, &selection) == TAUT_ERROR_UNSUPPORTED);
    longer.later = 0;
    assert(taut_select(library, &longer.gemm, &selection) == TAUT_OK);
    taut_selection_free(selection);

    const taut_launch *const *launches;
    size_t total;
    assert(taut_select(library, &gemm, &selection) == TAUT_OK && taut_selection_workspace_bytes(selection) > 0);
    assert(!taut_selection_is_fallback(selection) && taut_selection_zeros_bytes(selection) == 0);
    assert(taut_selection_launches(selection, 0, 0, &launches, &total) == TAUT_ERROR_INVALID && total == 0);
    assert(taut_selection_launches(selection, 0x300, 0, &launches, &total) == TAUT_OK);
    for (size_t nth = 0; nth < total; nth++) {
        const taut_launch *it = launches[nth];
        printf("%s %s [%u, %u, %u] %u ", it->kernel, it->files[0], it->grid[0], it->grid[1], it->grid[2], it->threads);
        for (size_t at = 0; at < it->argument_bytes; at++) printf("%02x", ((const unsigned char *)it->arguments)[at]);
        puts("");
    }
    taut_selection_free(selection);
    taut_library_close(library);

    uint64_t address;
    assert(taut_device_emulated("gfx1201", &device) == TAUT_OK && taut_finish(device) == TAUT_OK);
    assert(taut_allocate(device, SIZE_MAX / 2, &address) == TAUT_ERROR_OUT_OF_MEMORY);
    assert(taut_upload(device, 0x100, &gemm, 4) == TAUT_ERROR_DEVICE && taut_run(device, NULL) == TAUT_ERROR_INVALID);
    taut_device_close(device);
    taut_device_close(NULL);
}
