/* After precompiling, calls need no new kernel. Each kernel leaves a file in the folder WARPLOOM_SAVE_SOURCES. */
#include <dirent.h>

#include "check.h"

static int kernels(void) {
    DIR *folder = opendir(getenv("WARPLOOM_SAVE_SOURCES"));
    int count = 0;
    CHECK(folder);
    for (struct dirent *entry; (entry = readdir(folder));) count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

int main(void) {
    OK(warploom_create_handle(&handle, NULL));
    double *x = uploaded((double[512]){3, 0, 4}, 512 * sizeof *x), *y = ZEROS(double, 512), alpha = 2, result;
    OK(warploom_dprecompile(handle, 512));
    int before = kernels();
    OK(warploom_dscal(handle, 512, &alpha, x, 1));
    OK(warploom_daxpy(handle, 512, &alpha, x, 1, y, 1));
    OK(warploom_dnrm2(handle, 512, x, 1, &result));
    CHECK(result == 10 && kernels() == before);
    OK(warploom_drot(handle, 512, x, 1, y, 1, &alpha, &alpha));
    CHECK(kernels() > before);
    puts("precompiling passed");
}
