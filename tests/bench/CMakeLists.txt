# Each folder of cases is one program, bench_<folder>; scripts/bench builds and runs them all. A default build skips them.
add_custom_target(bench)

add_library(headroom_bench_frame STATIC EXCLUDE_FROM_ALL)
headroom_sources(headroom_bench_frame frame)
target_sources(headroom_bench_frame PRIVATE ../support/largeinputs.cpp)
target_link_libraries(headroom_bench_frame PUBLIC headroom_core)
target_compile_definitions(headroom_bench_frame PUBLIC HEADROOM_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           HEADROOM_BINARY="${PROJECT_BINARY_DIR}/headroom${CMAKE_EXECUTABLE_SUFFIX}")

file(GLOB case_files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */bench_*.cpp)
list(TRANSFORM case_files REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
    add_executable(bench_${folder} EXCLUDE_FROM_ALL)
    headroom_sources(bench_${folder} ${folder})
    target_link_libraries(bench_${folder} PRIVATE headroom_bench_frame)
    if(folder MATCHES "^ui")
        target_link_libraries(bench_${folder} PRIVATE headroom_ui)
    endif()
    add_dependencies(bench bench_${folder} headroom)
endforeach()
