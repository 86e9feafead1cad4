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

# Makes a path absolute. Names of library gadgets, models and boards stay as they are.
function(_maskc_locate variable)
  string(TOLOWER "${${variable}}" value)
  if(value MATCHES "/|\\.(py|mlir|toml)(:.*)?$")
    cmake_path(ABSOLUTE_PATH ${variable})
    set(${variable} "${${variable}}" PARENT_SCOPE)
  endif()
endfunction()

# Runs `maskc <command>` on the sources, with the caller's arg_<KEYWORD>. It writes <name>.h, and lib<name>.a or <name>.c.
function(_maskc_add_target target command name_option name sources)
  if(name STREQUAL "")
    string(MAKE_C_IDENTIFIER "${target}" name)
  endif()
  set(options "")
  foreach(source IN LISTS sources)
    _maskc_locate(source)
    list(APPEND options "${source}")
  endforeach()
  list(APPEND options "${name_option}=${name}")
  _maskc_locate(arg_HARDEN)
  _maskc_locate(arg_BOARD)
  foreach(key ORDER BACKEND HARDEN BOARD RNG INTERRUPTS INTERRUPT_LATENCY)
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
    set(product "${folder}/${name}.c")
  else()
    set(product "${folder}/lib${name}.a")
  endif()
  set(header "${folder}/${name}.h")
  set(outputs "${header}" "${product}")
  add_custom_command(OUTPUT ${outputs} DEPFILE "${folder}.d" COMMENT "Masking ${target}" VERBATIM
    COMMAND "${maskc_EXECUTABLE}" ${command} ${options} -o "${folder}"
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

# maskc_add_gadget(<target> {SOURCE <source> [ENTRY <name>] | SOURCES <source>... [NAME <name>]}
#                  [ORDER <d>] [PARAMETERS <name>=<value>...] [BACKEND m4|c] [HARDEN <model>] [BOARD <board>]
#                  [RNG <source>] [ALLOW_INSECURE] [INTERRUPTS masked|allowed] [INTERRUPT_LATENCY <cycles>])
#
# Makes a library <target> with the header <name>, which is <target> by default. SOURCES go to `maskc library`, and each
# gives a function. A SOURCE gives the function <name>, and a build folder with a firmware.
function(maskc_add_gadget target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "ALLOW_INSECURE"
    "SOURCE;ENTRY;NAME;ORDER;BACKEND;HARDEN;BOARD;RNG;INTERRUPTS;INTERRUPT_LATENCY" "SOURCES;PARAMETERS")
  set(call "maskc_add_gadget(${target})")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "${call}: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(DEFINED arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "${call}: no value for ${arg_KEYWORDS_MISSING_VALUES}")
  elseif(NOT DEFINED arg_SOURCE AND NOT DEFINED arg_SOURCES)
    message(FATAL_ERROR "${call}: a gadget needs a SOURCE, or SOURCES")
  elseif((DEFINED arg_SOURCE OR DEFINED arg_ENTRY) AND (DEFINED arg_SOURCES OR DEFINED arg_NAME))
    message(FATAL_ERROR "${call}: give SOURCE and ENTRY, or SOURCES and NAME")
  elseif(DEFINED arg_SOURCES)
    _maskc_add_target(${target} library --name "${arg_NAME}" "${arg_SOURCES}")
  else()
    _maskc_add_target(${target} build --entry "${arg_ENTRY}" "${arg_SOURCE}")
  endif()
endfunction()
