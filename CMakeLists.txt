cmake_minimum_required(VERSION 3.20)
project(maskc LANGUAGES NONE)

if(SKBUILD)
  # A second copy of the CMake package, where find_package looks when maskc is on the PATH.
  install(DIRECTORY compiler/maskc/cmake/ DESTINATION ${SKBUILD_DATA_DIR}/share/cmake/maskc)
endif()

set(MASKC_BINARIES "" CACHE PATH "The bin folder of a finished build, to package instead of compiling")
if(MASKC_BINARIES)
  install(PROGRAMS ${MASKC_BINARIES}/maskc-opt ${MASKC_BINARIES}/libmaskc-hook.so DESTINATION maskc/bin)
  return()
endif()

# MLIR's own Clang is the compiler that maskc is tested with. Under pip, CXX is always set, to Python's.
set(llvm /usr/lib/llvm-22)
if(NOT CMAKE_CXX_COMPILER AND (SKBUILD OR NOT DEFINED ENV{CXX}) AND EXISTS ${llvm}/bin/clang++)
  set(CMAKE_C_COMPILER ${llvm}/bin/clang)
  set(CMAKE_CXX_COMPILER ${llvm}/bin/clang++)
endif()
enable_language(C)
enable_language(CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(MLIR CONFIG HINTS ${llvm}/lib/cmake/mlir)
if(NOT MLIR_FOUND OR NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "Compiling maskc needs MLIR 22: docs/install.md names the packages. A wheel needs none.")
endif()
find_path(TOMLPLUSPLUS_INCLUDE_DIR toml++/toml.h REQUIRED)

add_executable(maskc-opt compiler/maskc-opt.cpp)
set_target_properties(maskc-opt PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_include_directories(maskc-opt PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(maskc-opt SYSTEM PRIVATE
  ${PROJECT_BINARY_DIR}/generated ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS} ${TOMLPLUSPLUS_INCLUDE_DIR})
target_compile_options(maskc-opt PRIVATE -O1 -Wall -Wextra -Wno-unused-parameter
  -Wno-missing-field-initializers -Wno-deprecated-declarations
  -fno-exceptions -ffunction-sections -fdata-sections)
target_precompile_headers(maskc-opt PRIVATE dialect/Upstream.h)

# The archives are linked by path: MLIR's CMake targets pull in the shared libLLVM, which an
# installed maskc-opt would not find.
file(GLOB archives ${LLVM_LIBRARY_DIR}/libMLIR*.a)
foreach(name Remarks BitstreamReader Support Demangle)
  list(APPEND archives ${LLVM_LIBRARY_DIR}/libLLVM${name}.a)
endforeach()
target_link_libraries(maskc-opt PRIVATE -Wl,--start-group ${archives} -Wl,--end-group)
target_link_options(maskc-opt PRIVATE -Wl,--gc-sections -static-libstdc++ -static-libgcc)
install(TARGETS maskc-opt RUNTIME DESTINATION maskc/bin)

# The hook of `maskc leak`, which Python loads with ctypes.
add_library(maskc-hook MODULE compiler/maskc/leak/hook.c)
set_target_properties(maskc-hook PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_compile_options(maskc-hook PRIVATE -O2 -Wall -Wextra)
install(TARGETS maskc-hook LIBRARY DESTINATION maskc/bin)

# Runs mlir-tblgen on `source` and writes generated/`output`.
function(maskc_tablegen source output)
  set(path ${PROJECT_BINARY_DIR}/generated/${output})
  get_filename_component(folder ${path} DIRECTORY)
  file(MAKE_DIRECTORY ${folder})
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  add_custom_command(OUTPUT ${path} DEPFILE ${path}.d VERBATIM
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/mlir-tblgen ${ARGN} ${includes} -I${PROJECT_SOURCE_DIR}
            ${PROJECT_SOURCE_DIR}/${source} --write-if-changed -d ${path}.d -o ${path}
    DEPENDS ${source})
  target_sources(maskc-opt PRIVATE ${path})
endfunction()

foreach(dialect Mask M4)
  set(stem dialect/${dialect}/${dialect})
  string(TOLOWER ${dialect} name)
  foreach(pair decls:h defs:cpp)
    string(REGEX MATCH "(.*):(.*)" _ ${pair})
    set(part ${CMAKE_MATCH_1})
    set(suffix ${CMAKE_MATCH_2}.inc)
    maskc_tablegen(${stem}.td ${stem}Dialect.${suffix} -gen-dialect-${part} -dialect=${name})
    maskc_tablegen(${stem}.td ${stem}Types.${suffix} -gen-typedef-${part} -typedefs-dialect=${name})
    maskc_tablegen(${stem}.td ${stem}Ops.${suffix} -gen-op-${part})
    maskc_tablegen(${stem}Base.td ${stem}Enums.${suffix} -gen-enum-${part})
    maskc_tablegen(${stem}Base.td ${stem}OpInterfaces.${suffix} -gen-op-interface-${part})
    maskc_tablegen(${stem}Base.td ${stem}TypeInterfaces.${suffix} -gen-type-interface-${part})
  endforeach()
endforeach()
maskc_tablegen(passes/Passes.td passes/Passes.h.inc -gen-pass-decls -name Maskc)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS dialect/*.cpp passes/*.cpp)
target_sources(maskc-opt PRIVATE ${sources})
# Only the inner loops of the probing engine are worth the longer compilation.
set_source_files_properties(passes/Proof/Distribution.cpp passes/Proof/Eliminate.cpp
  passes/Proof/Search.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)

include(dialect/Python.cmake)

if(NOT SKBUILD)
  add_subdirectory(test)
endif()
