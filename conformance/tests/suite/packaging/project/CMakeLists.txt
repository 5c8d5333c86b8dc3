# Calls TensileCreateLibrary as rocBLAS's build does in ROCm 5.7 or in 7.2, and installs the result.
#
#   cmake -DSTYLE=5.7|7.2 -DLOGIC=FOLDER -DTARGETS=LIST -DTensile_ROOT=python/Tensile ...

cmake_minimum_required(VERSION 3.16)
project(packaging NONE)

set(output "${PROJECT_BINARY_DIR}/Tensile")
list(JOIN TARGETS "_" architectures)
set(script "${Tensile_ROOT}/bin/TensileCreateLibrary")
set(layout --merge-files --separate-architectures --lazy-library-loading --no-short-file-names)
set(rest --code-object-version=default --library-format=msgpack "--architecture=${architectures}" "${LOGIC}" "${output}" HIP)

if(STYLE STREQUAL "5.7")
  # The script runs by itself. Its manifest is made now, and each line becomes an output of the build.
  set(create "${script}" ${layout} --no-library-print-debug --cxx-compiler=hipcc --jobs=2 ${rest})
  execute_process(COMMAND ${create} --generate-manifest-and-exit RESULT_VARIABLE status)
  if(status)
    message(FATAL_ERROR "the manifest was not made: ${status}")
  endif()
  file(STRINGS "${output}/library/TensileManifest.txt" files)
  add_custom_command(OUTPUT ${files} COMMAND ${create} COMMENT "Making kernels")
  add_custom_target(kernels ALL DEPENDS ${files})
else()
  # An interpreter runs the script. The folder is the output, and every build verifies it.
  set(create python3 "${script}" ${layout} --verbose=0 --cxx-compiler=amdclang++ ${rest})
  add_custom_command(OUTPUT "${output}/library" DEPENDS "${LOGIC}" COMMAND ${create} COMMENT "Making kernels")
  add_custom_target(kernels ALL DEPENDS "${output}/library" COMMAND ${create} --verify-manifest)
endif()

install(DIRECTORY "${output}/library" DESTINATION lib/rocblas)
