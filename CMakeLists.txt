cmake_minimum_required(VERSION 3.20)
project(maskc LANGUAGES NONE)

if(SKBUILD)
  # A second copy of the CMake package, where find_package looks when maskc is on the PATH.
  install(DIRECTORY compiler/maskc/cmake/ DESTINATION ${SKBUILD_DATA_DIR}/share/cmake/maskc)
endif()

set(MASKC_BINARIES "" CACHE PATH "The bin folder of a finished build, to package instead of compiling")
if(MASKC_BINARIES)
  install(DIRECTORY ${MASKC_BINARIES}/ DESTINATION maskc/bin USE_SOURCE_PERMISSIONS
  PATTERN __pycache__ EXCLUDE)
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

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
install(DIRECTORY ${PROJECT_BINARY_DIR}/bin/ DESTINATION maskc/bin USE_SOURCE_PERMISSIONS
  PATTERN __pycache__ EXCLUDE)

# The hook of `maskc leak`, which Python loads with ctypes.
add_library(maskc-hook MODULE compiler/maskc/leak/hook.c)
target_compile_options(maskc-hook PRIVATE -O2 -Wall -Wextra)

include_directories(${PROJECT_SOURCE_DIR})
include_directories(SYSTEM
  ${PROJECT_BINARY_DIR}/generated ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS} ${TOMLPLUSPLUS_INCLUDE_DIR})

# The archives are linked by path: MLIR's CMake targets pull in the shared libLLVM, which an
# installed program would not find.
function(upstream_library name)
  list(TRANSFORM ARGN PREPEND ${LLVM_LIBRARY_DIR}/lib)
  file(GLOB archives ${ARGN})
  list(JOIN archives " " archives)
  add_library(maskc-${name} INTERFACE)
  target_link_libraries(maskc-${name} INTERFACE "-Wl,--start-group ${archives} -Wl,--end-group")
  target_link_options(maskc-${name} INTERFACE -Wl,--gc-sections -static-libstdc++ -static-libgcc)
  target_compile_options(maskc-${name} INTERFACE -Wall -Wextra -Wno-unused-parameter
    -Wno-missing-field-initializers -Wno-deprecated-declarations
    -fno-exceptions -ffunction-sections -fdata-sections)
endfunction()
upstream_library(llvm LLVMSupport.a LLVMDemangle.a)
upstream_library(mlir MLIR*.a LLVMRemarks.a LLVMBitstreamReader.a LLVMSupport.a LLVMDemangle.a)

# A library of the sources in `folder`. It may include the headers of the libraries that follow, of
# support/ and of LLVM, and no others: the target `layers` checks that.
add_custom_target(layers)
function(maskc_library name folder)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(maskc-${name} STATIC ${files})
  set_target_properties(maskc-${name} PROPERTIES FOLDER ${folder})
  set_property(GLOBAL APPEND PROPERTY maskc_targets maskc-${name})
  set(allowed ${folder}/)
  foreach(used ${ARGN})
    target_link_libraries(maskc-${name} PUBLIC maskc-${used})
    get_target_property(own maskc-${used} FOLDER)
    list(APPEND allowed ${own}/)
  endforeach()
  if(folder MATCHES "^verifier/")
    target_link_libraries(maskc-${name} PUBLIC maskc-llvm)
    target_compile_options(maskc-${name} PRIVATE -O2)
    target_precompile_headers(maskc-${name} PRIVATE support/LLVM.h)
  else()
    target_link_libraries(maskc-${name} PUBLIC maskc-mlir)
    # Only the verifier's inner loops are worth a longer compilation.
    target_compile_options(maskc-${name} PRIVATE -O1)
    list(APPEND allowed mlir/)
  endif()
  if(folder MATCHES "^passes/")
    target_precompile_headers(maskc-${name} REUSE_FROM maskc-dialect)
    list(APPEND allowed passes/Passes.h)
  endif()
  add_custom_target(layers-${name} VERBATIM WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND test/lint/includes.sh ${folder} ${allowed})
  add_dependencies(layers layers-${name})
endfunction()

maskc_library(prover verifier/prover)
maskc_library(model verifier/model)
maskc_library(conversions verifier/conversions prover)
maskc_library(checker verifier/checker prover conversions model)
maskc_library(dialect dialect)
target_precompile_headers(maskc-dialect PRIVATE dialect/Upstream.h)
maskc_library(analysis passes/Analysis dialect)
maskc_library(utils passes/Utils dialect analysis)
maskc_library(source passes/Source dialect analysis utils)
maskc_library(sharing passes/Sharing dialect analysis utils)
maskc_library(bitslice passes/Bitslice dialect analysis utils)
maskc_library(ntt passes/NTT dialect analysis utils)
maskc_library(lowering passes/Lowering dialect analysis utils)
maskc_library(c passes/C dialect analysis utils)
maskc_library(m4 passes/M4 dialect analysis utils model)
maskc_library(verify passes/Verify dialect analysis utils prover conversions)

add_executable(maskc-check verifier/maskc-check.cpp)
target_link_libraries(maskc-check PRIVATE maskc-checker)

file(GLOB files CONFIGURE_DEPENDS compiler/*.cpp passes/*.cpp)
add_executable(maskc-opt ${files})
target_link_libraries(maskc-opt PRIVATE
  maskc-source maskc-sharing maskc-bitslice maskc-ntt maskc-lowering maskc-c maskc-m4 maskc-verify)
target_compile_options(maskc-opt PRIVATE -O1)
target_precompile_headers(maskc-opt REUSE_FROM maskc-dialect)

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
  target_sources(maskc-dialect PRIVATE ${path})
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
include(dialect/Python.cmake)

if(NOT SKBUILD)
  add_subdirectory(test)
endif()
