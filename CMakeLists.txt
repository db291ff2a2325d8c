cmake_minimum_required(VERSION 3.20)
project(isotok LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
option(ISOTOK_WERROR "Treat compiler warnings as errors" OFF)
option(ISOTOK_FUZZERS "Also build the fuzzers of tests/native" OFF)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(
  COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_STRIP_TRAILING_WHITESPACE OUTPUT_VARIABLE nanobind_ROOT)
find_package(nanobind CONFIG REQUIRED)
find_package(Threads REQUIRED)

file(GLOB_RECURSE loops CONFIGURE_DEPENDS core/*.cpp)
file(GLOB bindings CONFIGURE_DEPENDS core/python/*.cpp)
list(REMOVE_ITEM loops ${bindings})

add_library(isotok_loops STATIC ${loops})
target_include_directories(isotok_loops PUBLIC core)
target_link_libraries(isotok_loops PUBLIC Threads::Threads)
# A fused multiply-add rounds differently, and only some processors have one.
target_compile_options(isotok_loops PUBLIC
  -ffp-contract=off -Wall -Wextra $<$<BOOL:${ISOTOK_WERROR}>:-Werror>)

nanobind_add_module(_core NB_SUPPRESS_WARNINGS NOSTRIP ${bindings})
target_link_libraries(_core PRIVATE isotok_loops)

if(ISOTOK_FUZZERS)
  file(GLOB fuzz CONFIGURE_DEPENDS tests/native/*.cpp)
  file(GLOB fuzz-encoding CONFIGURE_DEPENDS tests/native/encoding/*.cpp)
  foreach(fuzzer fuzz fuzz-encoding)
    add_executable(${fuzzer} ${${fuzzer}})
    target_link_libraries(${fuzzer} PRIVATE isotok_loops)
    # Only the loops need to be fast, and the checks around them compile sooner like this.
    target_compile_options(${fuzzer} PRIVATE -O1)
  endforeach()
endif()

# Nodes of a cluster compare this hash. An edit configures again, and only module.cpp sees the result.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" core/*.cpp core/*.hpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
set(listing "")
foreach(source IN LISTS sources)
  file(SHA256 "${PROJECT_SOURCE_DIR}/${source}" digest)
  string(APPEND listing "${digest} ${source}\n")
endforeach()
string(SHA256 source_hash "${listing}")
set_source_files_properties(core/python/module.cpp PROPERTIES
  COMPILE_DEFINITIONS ISOTOK_SOURCE_HASH="${source_hash}")

install(TARGETS _core LIBRARY DESTINATION isotok)

nanobind_add_stub(_core_stub
  MODULE _core OUTPUT _core.pyi PYTHON_PATH $<TARGET_FILE_DIR:_core> DEPENDS _core)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/_core.pyi" DESTINATION isotok)
