"""Mounts the flash after every reset, with the rp2 port's littlefs settings."""


def mount():
    import sys

    import emulator
    import vfs

    sys.path.append("/lib")
    flash = emulator.Flash()
    try:
        filesystem = vfs.VfsLfs2(flash, progsize=256)
    except OSError:
        # Never format: that would hide the damage that a power-cut test looks for.
        filesystem = vfs.VfsFat(flash)
    vfs.mount(filesystem, "/")


mount()
del mount
