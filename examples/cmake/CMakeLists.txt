# cmake -B out --toolchain cortex-m4.cmake && cmake --build out --target run
cmake_minimum_required(VERSION 3.21)
project(firmware LANGUAGES C)

find_package(maskc REQUIRED)
set(ORDER 2 CACHE STRING "The masking order")
maskc_add_gadget(simon SOURCE simon.py ORDER ${ORDER})
maskc_add_gadget(refresh SOURCE refresh.sni ORDER ${ORDER} PARAMETERS bits=32)

# maskc's start-up code and QEMU's board stand in for those of your own firmware.
set(core ${maskc_RUNTIME_DIR}/cortex-m)
set(board ${maskc_RUNTIME_DIR}/boards/qemu-mps2-an386)
add_executable(firmware.elf main.c ${core}/startup.c ${core}/memory.c ${board}/board.c ${board}/insecure_test_rng.c)
target_include_directories(firmware.elf PRIVATE ${core} ${maskc_RUNTIME_DIR}/include ${maskc_RUNTIME_DIR}/harness)
target_link_options(firmware.elf PRIVATE -nostdlib -L${core} -T${board}/board.ld LINKER:--defsym=maskc_stack_bytes=8192)
target_link_libraries(firmware.elf PRIVATE simon refresh)

add_custom_target(run DEPENDS firmware.elf USES_TERMINAL COMMAND
  qemu-system-arm -machine mps2-an386 -display none -monitor none -serial stdio -no-reboot -kernel firmware.elf)
