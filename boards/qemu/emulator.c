// The `emulator` module: an instruction counter, and a NOR flash whose power can be cut.
#include <string.h>

#include "extmod/vfs.h"
#include "py/mperrno.h"
#include "py/objarray.h"
#include "py/runtime.h"
#include "py/smallint.h"
#include "board.h"

#define BLOCK_SIZE (4096)

static uint64_t started_at;
static mp_uint_t write_count, cut_at_write;

// start(): begin counting. The console's tick stops, so that its instructions are not counted.
static mp_obj_t emulator_start(void) {
    cpu_tick_every(0);
    started_at = cpu_nanoseconds();
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_0(start_obj, emulator_start);

// stop(): instructions since start(), to within 40 (Arm) or 100 (RISC-V). Allocates only from 2**30.
static mp_obj_t emulator_stop(void) {
    uint64_t count = cpu_nanoseconds() - started_at;
    cpu_tick_every(BUSY_TICK_MS);
    return count <= MP_SMALL_INT_MAX ? MP_OBJ_NEW_SMALL_INT(count) : mp_obj_new_int_from_ull(count);
}
static MP_DEFINE_CONST_FUN_OBJ_0(stop_obj, emulator_stop);

// writes(): program and erase operations since power-on.
static mp_obj_t emulator_writes(void) {
    return mp_obj_new_int_from_uint(write_count);
}
static MP_DEFINE_CONST_FUN_OBJ_0(writes_obj, emulator_writes);

// cut_after(n): power fails halfway through the n-th operation from now, soft resets or not. 0 cancels.
static mp_obj_t emulator_cut_after(mp_obj_t n) {
    cut_at_write = write_count + mp_obj_get_int(n);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(cut_after_obj, emulator_cut_after);

// Programming can only clear bits. Without data, this erases.
static void flash_write(uint8_t *target, const uint8_t *data, size_t size) {
    bool cut = ++write_count == cut_at_write;
    for (size_t i = 0; i < (cut ? size / 2 : size); i++) {
        target[i] = data ? target[i] & data[i] : 0xff;
    }
    if (cut) {
        console_halt("power cut during flash write %u", write_count);
    }
}

static uint8_t *flash_address(mp_uint_t block, mp_uint_t offset, size_t size) {
    if ((uint64_t)block * BLOCK_SIZE + offset + size > SETTINGS->flash_size) {
        mp_raise_OSError(MP_EINVAL);
    }
    return FLASH + block * BLOCK_SIZE + offset;
}

static mp_obj_t flash_readblocks(size_t n_args, const mp_obj_t *args) {
    mp_buffer_info_t buffer;
    mp_get_buffer_raise(args[2], &buffer, MP_BUFFER_WRITE);
    mp_uint_t offset = n_args == 4 ? mp_obj_get_int(args[3]) : 0;
    memcpy(buffer.buf, flash_address(mp_obj_get_int(args[1]), offset, buffer.len), buffer.len);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(readblocks_obj, 3, 4, flash_readblocks);

static mp_obj_t flash_writeblocks(size_t n_args, const mp_obj_t *args) {
    mp_buffer_info_t buffer;
    mp_get_buffer_raise(args[2], &buffer, MP_BUFFER_READ);
    mp_uint_t offset = n_args == 4 ? mp_obj_get_int(args[3]) : 0;
    uint8_t *target = flash_address(mp_obj_get_int(args[1]), offset, buffer.len);
    // The form without an offset erases first.
    for (size_t done = 0; n_args == 3 && done < buffer.len; done += BLOCK_SIZE) {
        flash_write(target + done, NULL, BLOCK_SIZE);
    }
    flash_write(target, buffer.buf, buffer.len);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(writeblocks_obj, 3, 4, flash_writeblocks);

static mp_obj_t flash_ioctl(mp_obj_t self, mp_obj_t operation, mp_obj_t argument) {
    switch (mp_obj_get_int(operation)) {
        case MP_BLOCKDEV_IOCTL_BLOCK_COUNT:
            return MP_OBJ_NEW_SMALL_INT(SETTINGS->flash_size / BLOCK_SIZE);
        case MP_BLOCKDEV_IOCTL_BLOCK_SIZE:
            return MP_OBJ_NEW_SMALL_INT(BLOCK_SIZE);
        case MP_BLOCKDEV_IOCTL_BLOCK_ERASE:
            flash_write(flash_address(mp_obj_get_int(argument), 0, BLOCK_SIZE), NULL, BLOCK_SIZE);
    }
    return MP_OBJ_NEW_SMALL_INT(0);
}
static MP_DEFINE_CONST_FUN_OBJ_3(ioctl_obj, flash_ioctl);

static mp_obj_t flash_make_new(const mp_obj_type_t *type, size_t n_args, size_t n_kw, const mp_obj_t *args) {
    mp_arg_check_num(n_args, n_kw, 0, 0, false);
    return MP_OBJ_FROM_PTR(mp_obj_malloc(mp_obj_base_t, type));
}

static const mp_rom_map_elem_t flash_methods_table[] = {
    { MP_ROM_QSTR(MP_QSTR_readblocks), MP_ROM_PTR(&readblocks_obj) },
    { MP_ROM_QSTR(MP_QSTR_writeblocks), MP_ROM_PTR(&writeblocks_obj) },
    { MP_ROM_QSTR(MP_QSTR_ioctl), MP_ROM_PTR(&ioctl_obj) },
};
static MP_DEFINE_CONST_DICT(flash_methods, flash_methods_table);
static MP_DEFINE_CONST_OBJ_TYPE(
    flash_type, MP_QSTR_Flash, MP_TYPE_FLAG_NONE, make_new, flash_make_new, locals_dict, &flash_methods);

// spare_ram(): a view of RAM outside the heap, to stand in for memory-mapped flash or an external chip.
static mp_obj_t emulator_spare_ram(void) {
    return mp_obj_new_memoryview('B' | MP_OBJ_ARRAY_TYPECODE_FLAG_RW, SPARE_RAM_SIZE, SPARE_RAM);
}
static MP_DEFINE_CONST_FUN_OBJ_0(spare_ram_obj, emulator_spare_ram);

static const mp_rom_map_elem_t globals_table[] = {
    { MP_ROM_QSTR(MP_QSTR___name__), MP_ROM_QSTR(MP_QSTR_emulator) },
    { MP_ROM_QSTR(MP_QSTR_start), MP_ROM_PTR(&start_obj) },
    { MP_ROM_QSTR(MP_QSTR_stop), MP_ROM_PTR(&stop_obj) },
    { MP_ROM_QSTR(MP_QSTR_writes), MP_ROM_PTR(&writes_obj) },
    { MP_ROM_QSTR(MP_QSTR_cut_after), MP_ROM_PTR(&cut_after_obj) },
    { MP_ROM_QSTR(MP_QSTR_spare_ram), MP_ROM_PTR(&spare_ram_obj) },
    { MP_ROM_QSTR(MP_QSTR_Flash), MP_ROM_PTR(&flash_type) },
};
static MP_DEFINE_CONST_DICT(globals, globals_table);

const mp_obj_module_t emulator_module = { .base = { &mp_type_module }, .globals = (mp_obj_dict_t *)&globals };
MP_REGISTER_MODULE(MP_QSTR_emulator, emulator_module);
