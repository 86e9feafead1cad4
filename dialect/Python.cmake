# Python bindings for the operations and enums of the mask dialect, which language/bindings.py imports.
# They go beside maskc-opt, so that a checkout and a wheel carry them as they carry that program.
function(maskc_python_bindings generator module)
  set(path ${PROJECT_BINARY_DIR}/bin/python/${module}.py)
  set(depfile ${PROJECT_BINARY_DIR}/${module}.d)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/bin/python)
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  add_custom_command(OUTPUT ${path} DEPFILE ${depfile} VERBATIM
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/mlir-tblgen ${generator} -bind-dialect=mask ${includes}
            -I${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/dialect/Mask/Mask.td -d ${depfile} -o ${path}
    DEPENDS ${PROJECT_SOURCE_DIR}/dialect/Mask/Mask.td)
  add_custom_target(maskc${module} ALL DEPENDS ${path})
endfunction()

maskc_python_bindings(-gen-python-op-bindings _mask_ops_gen)
maskc_python_bindings(-gen-python-enum-bindings _mask_enum_gen)
