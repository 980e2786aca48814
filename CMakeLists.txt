# Under Emscripten this builds the two WebAssembly cores, the families and their unpacker. With a native Clang it builds the C tests.
cmake_minimum_required(VERSION 3.20)
project(wengert C)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(WG_WERROR "Treat warnings as errors" OFF)
option(WG_DEBUG "Build one core, with assertions and the hooks that tests/faults/ needs" OFF)
option(WG_FUZZ "Build the fuzzer of tensor programs, natively" OFF)
option(WG_NAMES "Keep function names in the modules, for profiling" OFF)
option(WG_DRAFT "Link without Binaryen, which takes most of a small build's time" OFF)
set(WG_NODE node CACHE STRING "The Node that runs scripts/list-imports.mjs")

# Contraction is off so that a multiply-add is fused only where a kernel asks for it. A loop pragma is a wish.
add_compile_options(-Wall -Wextra -Wshadow -Wvla -Wno-missing-field-initializers -Wno-pass-failed
                    -ffp-contract=off -fno-math-errno $<$<BOOL:${WG_WERROR}>:-Werror>)
include_directories(src)

file(GLOB engine CONFIGURE_DEPENDS src/kernels/*.c src/core/*.c src/ops/*.c src/transform/*.c src/compile/*.c)

# A family is the C under src/NAME/, with its exports, if it has any, in src/wasm/NAME.c. scripts/ reads this line.
set(families codegen control fft functional images linalg program recurrent special tuned)

if(EMSCRIPTEN)
  file(GLOB exports CONFIGURE_DEPENDS src/wasm/*.c)
  # The default is to build for size, which costs the loops of kernels/loop.h nothing. Kernels are built for
  # speed, and so is the path that every op takes, which is optimised as a whole. Engines unroll loops
  # themselves, so Clang unrolls only those that then disappear. Files with no loop over elements are built
  # for the least size.
  set(for_speed -O2 -mllvm=-unroll-runtime=false -mllvm=-unroll-allow-partial=false)
  file(GLOB kernels src/kernels/*.c src/*/kernels/*.c src/control/run.c)
  file(GLOB op_path src/core/*.c src/ops/classes.c src/transform/flow.c src/transform/reverse.c src/wasm/boundary.c
       src/wasm/calls.c)
  list(FILTER op_path EXCLUDE REGEX "/(dims|error|heapsort|link|op|profile|state|text)[.]c$")
  file(GLOB loopless src/codegen/*.c src/compile/*.c src/control/*.c src/fft/*.c src/ops/*.c src/program/*.c src/recurrent/*.c
       src/linalg/*.c src/transform/*.c src/tuned/*.c src/wasm/*.c src/core/*.c)
  list(FILTER loopless EXCLUDE REGEX "/(activations|arithmetic|choices|functions|making|plan|stepwise)[.]c$")
  set_property(SOURCE ${loopless} PROPERTY COMPILE_OPTIONS -Oz -flto)
  set_property(SOURCE ${kernels} PROPERTY COMPILE_OPTIONS ${for_speed})
  file(GLOB vectorised_by_hand src/linalg/kernels/*.c)
  set_property(SOURCE ${vectorised_by_hand} APPEND PROPERTY COMPILE_OPTIONS -fno-vectorize -fno-slp-vectorize)
  set_property(SOURCE ${op_path} PROPERTY COMPILE_OPTIONS -O2 -fno-unroll-loops -flto)
  # The memory is shared behind Emscripten's back, which keeps its C library free of locks and its module free
  # of glue. See src/wasm/threads.c. Packing its data would take more code to undo than it saves. A second round
  # of Binaryen saves a kilobyte.
  set(link_level -Oz -sBINARYEN_EXTRA_PASSES=--skip-pass=memory-packing,-Oz)
  if(WG_DRAFT)
    set(link_level -O1 -sASSERTIONS=0)
  endif()
  function(add_module name)
    add_executable(${name} ${ARGN})
    set_target_properties(${name} PROPERTIES SUFFIX .wasm)
    target_compile_options(${name} PRIVATE -Os $<$<NOT:$<BOOL:${WG_DEBUG}>>:-DNDEBUG> -msimd128 -matomics)
    target_link_options(${name} PRIVATE ${link_level} -msimd128 --no-entry -matomics
                        -Wl,--shared-memory,--no-check-features,--fatal-warnings
                        $<$<OR:$<BOOL:${WG_NAMES}>,$<BOOL:${WG_DEBUG}>>:--profiling-funcs>)
  endfunction()

  # Only a family is position-independent. Nothing would give its thread-local variables a place.
  function(add_family name folder)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c)
    file(GLOB own_exports CONFIGURE_DEPENDS src/wasm/${name}.c)
    list(REMOVE_ITEM exports "${own_exports}")
    add_module(${name} ${sources} ${own_exports})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY families)
    target_compile_options(${name} PRIVATE -fPIC -fvisibility=hidden -D_Thread_local=not_allowed_in_a_family)
    target_link_options(${name} PRIVATE -sSIDE_MODULE=2 -Wl,--max-memory=4294967296)
    set(exports ${exports} PARENT_SCOPE)
    set(added ${added} ${name} PARENT_SCOPE)
  endfunction()

  # A core lists the addresses that each family imports. The lists do not know the functions' types, so they are
  # bitcode and come last, where they yield to any other declaration.
  function(add_core name)
    set(script ${CMAKE_SOURCE_DIR}/scripts/list-imports.mjs)
    foreach(family ${added})
      set(output ${CMAKE_BINARY_DIR}/${name}_for_${family}.c)
      add_custom_command(OUTPUT ${output} COMMAND ${WG_NODE} ${script} $<TARGET_FILE:${family}> ${output}
                         DEPENDS ${family} ${script} VERBATIM)
      list(APPEND lists ${output})
    endforeach()
    set_property(SOURCE ${lists} PROPERTY COMPILE_OPTIONS -flto)
    add_module(${name} ${engine} ${exports} ${lists})
    target_compile_options(${name} PRIVATE ${ARGN})
    target_link_options(${name} PRIVATE ${ARGN} -sSTANDALONE_WASM -sIMPORTED_MEMORY -sALLOW_MEMORY_GROWTH
                        -sINITIAL_MEMORY=8MB -sMAXIMUM_MEMORY=4GB -sSTACK_SIZE=2MB -sABORTING_MALLOC=0
                        -sERROR_ON_UNDEFINED_SYMBOLS=0 -sALLOW_TABLE_GROWTH -Wl,--export=__stack_pointer)
  endfunction()

  foreach(name ${families})
    add_family(${name} src/${name})
  endforeach()
  if(WG_DEBUG)
    add_family(sample tests/faults/sample)
  else()
    add_core(relaxed -mrelaxed-simd)
  endif()
  add_core(plain)

  # It fits in the first page of a memory that js/wasm/unpack.ts makes, and calls nothing.
  add_executable(unpacker src/unpacker/unpack.c)
  set_target_properties(unpacker PROPERTIES SUFFIX .wasm)
  target_compile_options(unpacker PRIVATE -O2 -fno-unroll-loops -fno-builtin)
  target_link_options(unpacker PRIVATE -Os --no-entry -sSTANDALONE_WASM -sEXPORTED_FUNCTIONS=_unpack -sIMPORTED_MEMORY
                      -sALLOW_MEMORY_GROWTH -sINITIAL_MEMORY=64KB -sSTACK_SIZE=4KB)
else()
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_compile_options(-O1 -g ${sanitizers})
  add_link_options(${sanitizers})
  foreach(name ${families})
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.c)
    list(APPEND engine ${sources})
  endforeach()
  # An object library, because ops register themselves and an archive would drop them.
  add_library(engine OBJECT ${engine})
  enable_testing()
  file(GLOB tests CONFIGURE_DEPENDS tests/c/*_test.c)
  foreach(source ${tests})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} engine m pthread)
    add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})
  endforeach()
  if(WG_FUZZ)
    target_compile_options(engine PRIVATE -fsanitize=fuzzer-no-link)
    add_executable(program_fuzzer tests/c/program_fuzzer.c)
    target_link_libraries(program_fuzzer engine m pthread -fsanitize=fuzzer)
  endif()
endif()
