// Loads a host library as a HIP runtime would, and prints the first bytes that each of its wrappers points to.

#include <dlfcn.h>
#include <stdio.h>

struct wrapper { char magic[4]; int version; const char *image; long index; };

void *__hipRegisterFatBinary(struct wrapper *wrapper) {
    printf("%.4s %ld %.4s\n", wrapper->magic, wrapper->index, wrapper->image + (wrapper->magic[0] == 'H' ? 2 : 0));
    return wrapper;
}
void __hipUnregisterFatBinary(void) {}
void __hipRegisterFunction(void) {}
void __hipPopCallConfiguration(void) {}
void hipLaunchKernel(void) {}

int main(int count, char **words) {
    void *library = dlopen(words[count - 1], RTLD_NOW);
    if (!library) return fputs(dlerror(), stderr), 1;
    char version[8];
    ((int (*)(char *))dlsym(library, "rocblas_get_version_string"))(version);
    puts(version);
}
