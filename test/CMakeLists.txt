configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

# `ninja tidy` runs clang-tidy on each file whose object or checks have changed since it passed.
foreach(source ${sources} ${PROJECT_SOURCE_DIR}/compiler/maskc-opt.cpp)
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${source})
  string(MAKE_C_IDENTIFIER ${name} stamp)
  add_custom_command(OUTPUT ${stamp}.tidy VERBATIM
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/clang-tidy --quiet -p ${PROJECT_BINARY_DIR} ${source}
    COMMAND ${CMAKE_COMMAND} -E touch ${stamp}.tidy
    DEPENDS ${PROJECT_BINARY_DIR}/CMakeFiles/maskc-opt.dir/${name}.o ${PROJECT_SOURCE_DIR}/.clang-tidy)
  list(APPEND stamps ${stamp}.tidy)
endforeach()
add_custom_target(tidy DEPENDS ${stamps})
