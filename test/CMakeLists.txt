configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

# For verify/test_certificates.py. It stays out of bin, all of which is installed.
add_executable(certify verify/certify.cpp)
target_link_libraries(certify PRIVATE maskc-prover)
set_target_properties(certify PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# `ninja tidy` runs clang-tidy on each file whose object or checks have changed since it passed.
get_property(targets GLOBAL PROPERTY maskc_targets)
foreach(target ${targets} maskc-opt maskc-check)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source ${sources})
    string(REPLACE ${PROJECT_SOURCE_DIR}/ "" name ${source})
    string(MAKE_C_IDENTIFIER ${name} stamp)
    add_custom_command(OUTPUT ${stamp}.tidy VERBATIM
      COMMAND ${LLVM_TOOLS_BINARY_DIR}/clang-tidy --quiet -p ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/${name}
      COMMAND ${CMAKE_COMMAND} -E touch ${stamp}.tidy
      DEPENDS ${PROJECT_BINARY_DIR}/CMakeFiles/${target}.dir/${name}.o ${PROJECT_SOURCE_DIR}/.clang-tidy)
    list(APPEND stamps ${stamp}.tidy)
  endforeach()
endforeach()
add_custom_target(tidy DEPENDS ${stamps})
