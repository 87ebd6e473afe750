#include "job/page.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/memory.h"

#define PAGE_FORMAT 1
#define SIGNATURE (UINT64_C(0x52584450) << 32 | PAGE_FORMAT << 24 | sizeof(Page))

static const Page empty = {.signature = SIGNATURE};

static bool is_current(int fd) {
    struct stat status;
    uint64_t signature;
    return fstat(fd, &status) == 0 && status.st_size >= (off_t)sizeof(Page) &&
           pread(fd, &signature, sizeof signature, 0) == sizeof signature && signature == SIGNATURE;
}

bool page_is_locked(int fd) {
    struct flock lock = {.l_type = F_WRLCK};
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

int page_open(const char *folder, Page **ret_page, bool *ret_blank, Error *error) {
    _cleanup_free_ char *path = xasprintf("%s/" PAGE_FILE, folder);
    _cleanup_close_ int fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | (ret_blank ? O_CREAT : 0), 0640);
    if (fd < 0)
        return error_from_errno(error, "could not open \"%s\": %m", path);

    bool blank = !is_current(fd);
    if (blank && (!ret_blank || page_is_locked(fd))) {
        error_format(error, -EPROTO, "\"%s\" is damaged or from another version of reindexd", path);
        return error_hint(error, "After an upgrade, restart the service and resume the job.");
    }
    if (blank) {
        /* On a full disk, a store to a mapped file is a SIGBUS if it needs a new block. So the file is
         * written out in full, and is to be overwritten in place where the file system would copy it. */
        long flags = 0;
        if (ioctl(fd, FS_IOC_GETFLAGS, &flags) == 0)
            (void)ioctl(fd, FS_IOC_SETFLAGS, &(long){flags | FS_NOCOW_FL});
        int r = file_write_fd(fd, path, (Slice){(const char *)&empty, sizeof empty}, error);
        if (r < 0)
            return r;
    }

    Page *page = mmap(NULL, sizeof *page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (page == MAP_FAILED)
        return error_from_errno(error, "could not map \"%s\": %m", path);
    if (ret_blank)
        *ret_blank = blank;
    *ret_page = page;
    return 0;
}

void page_close(Page *page) {
    if (page)
        munmap(page, sizeof *page);
}

void page_clear(Page *page) {
    memcpy(page, &empty, sizeof empty);
}

void page_sync(Page *page) {
    (void)msync(page, sizeof *page, MS_SYNC);
}
