# find_package(maskc) defines maskc_add_gadget, maskc_EXECUTABLE and maskc_RUNTIME_DIR.

if(CMAKE_VERSION VERSION_LESS 3.20)
  set(maskc_FOUND FALSE)
  set(maskc_NOT_FOUND_MESSAGE "maskc needs CMake 3.20 or later.")
  return()
endif()
cmake_policy(VERSION 3.20)

# This file is in PREFIX/share/cmake/maskc, or in PREFIX/lib/pythonX.Y/site-packages/maskc/cmake.
# The program runs on the host, so a cross build's root does not apply.
if(CMAKE_CURRENT_LIST_DIR MATCHES "^(.*)/(share/cmake/maskc|lib[^/]*/python[^/]*/[^/]*/maskc/cmake)$")
  find_program(maskc_EXECUTABLE maskc PATHS "${CMAKE_MATCH_1}/bin" NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
endif()
find_program(maskc_EXECUTABLE maskc NO_CMAKE_FIND_ROOT_PATH)
execute_process(COMMAND "${maskc_EXECUTABLE}" config --runtime-dir
  OUTPUT_VARIABLE maskc_RUNTIME_DIR OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT IS_DIRECTORY "${maskc_RUNTIME_DIR}")
  set(maskc_FOUND FALSE)
  set(maskc_NOT_FOUND_MESSAGE "Cannot run the program maskc. Put it on the PATH, or set maskc_EXECUTABLE.")
  return()
endif()

# maskc_add_gadget(<target> SOURCE <source> [ORDER <d>] [PARAMETERS <name>=<value>...] [ENTRY <name>]
#                  [BACKEND m4|c] [HARDEN <model>] [BOARD <board>] [ALLOW_INSECURE]
#                  [INTERRUPTS masked|allowed] [INTERRUPT_LATENCY <cycles>])
#
# Makes a library <target>, with the function and the header <entry>, which is <target> by default.
function(maskc_add_gadget target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "ALLOW_INSECURE"
    "SOURCE;ORDER;ENTRY;BACKEND;HARDEN;BOARD;INTERRUPTS;INTERRUPT_LATENCY" "PARAMETERS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "maskc_add_gadget(${target}): unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(DEFINED arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "maskc_add_gadget(${target}): no value for ${arg_KEYWORDS_MISSING_VALUES}")
  elseif(NOT DEFINED arg_SOURCE)
    message(FATAL_ERROR "maskc_add_gadget(${target}): a gadget needs a SOURCE")
  endif()
  if(NOT DEFINED arg_ENTRY)
    string(MAKE_C_IDENTIFIER "${target}" arg_ENTRY)
  endif()

  # Names of library gadgets, models and boards stay as they are.
  foreach(key SOURCE HARDEN BOARD)
    string(TOLOWER "${arg_${key}}" value)
    if(value MATCHES "/|\\.(py|mlir|toml)(:.*)?$")
      cmake_path(ABSOLUTE_PATH arg_${key})
    endif()
  endforeach()
  set(options "")
  foreach(key ORDER ENTRY BACKEND HARDEN BOARD INTERRUPTS INTERRUPT_LATENCY)
    if(DEFINED arg_${key})
      string(TOLOWER "${key}" option)
      string(REPLACE "_" "-" option "${option}")
      list(APPEND options "--${option}=${arg_${key}}")
    endif()
  endforeach()
  foreach(parameter IN LISTS arg_PARAMETERS)
    list(APPEND options "--parameter=${parameter}")
  endforeach()
  if(arg_ALLOW_INSECURE)
    list(APPEND options --allow-insecure)
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/maskc/${target}")
  if(arg_BACKEND STREQUAL "c")
    set(product "${folder}/${arg_ENTRY}.c")
  else()
    set(product "${folder}/lib${arg_ENTRY}.a")
  endif()
  set(header "${folder}/${arg_ENTRY}.h")
  set(outputs "${header}" "${product}")
  add_custom_command(OUTPUT ${outputs} DEPFILE "${folder}.d" COMMENT "Masking ${target}" VERBATIM
    COMMAND "${maskc_EXECUTABLE}" build "${arg_SOURCE}" ${options} -o "${folder}"
            --depfile "${folder}.d" --depfile-target "${header}")

  if(arg_BACKEND STREQUAL "c")
    add_library(${target} STATIC ${outputs})
  else()
    # The archive holds the very bytes that `maskc verify` checks, whatever the project's compiler and flags are.
    add_library(${target} INTERFACE ${outputs})
    target_link_libraries(${target} INTERFACE "${product}")
    # Beside Clang's objects, GNU ld warns of one that says nothing of its stack, as GCC's and the archive's do.
    target_link_options(${target} INTERFACE "$<$<C_COMPILER_ID:Clang>:LINKER:-z,noexecstack>")
  endif()
  target_include_directories(${target} INTERFACE "${folder}")
endfunction()
