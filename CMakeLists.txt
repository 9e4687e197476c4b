cmake_minimum_required(VERSION 3.21)
project(accarray LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

include_directories(native)
# Error-free sums and monotone scans need each rounding where it is written. Never add -ffast-math.
add_compile_options(-ffp-contract=off -fno-math-errno -fno-trapping-math -fwrapv -Wall -Wno-psabi)

find_package(Threads REQUIRED)
file(GLOB driver_sources CONFIGURE_DEPENDS native/layout/*.cpp native/cpu/*.cpp native/cpu/sort/*.cpp)
add_library(cpu STATIC ${driver_sources})
target_link_libraries(cpu PUBLIC Threads::Threads)

file(GLOB kernel_sources CONFIGURE_DEPENDS native/cpu/kernels/*.cpp)
set(interleave_chains "$<$<CXX_COMPILER_ID:GNU>:-fschedule-insns;-fsched-pressure>")
function(add_instruction_set name)
  add_library(${name} OBJECT ${kernel_sources})
  target_compile_definitions(${name} PRIVATE ACCARRAY_ISA=${name})
  target_compile_options(${name} PRIVATE ${ARGN} ${interleave_chains})
  target_sources(cpu PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

add_instruction_set(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # Generic tuning would split 32-byte copies in two, and prefer half-width vectors under AVX-512.
  add_instruction_set(avx2 -march=x86-64-v3 -mtune=icelake-server)
  add_instruction_set(avx512 -march=x86-64-v4 -mtune=icelake-server -mprefer-vector-width=512)
endif()

if(ACCARRAY_SELF_TEST)
  add_executable(self_test tests/native/self_test.cpp)
  target_link_libraries(self_test PRIVATE cpu)
  return()
endif()

find_package(Python 3.15 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
find_package(nanobind CONFIG REQUIRED)
nanobind_add_module(_accarray NOMINSIZE native/module.cpp)
target_link_libraries(_accarray PRIVATE cpu Python::NumPy)
# Beside the package, not in it: in a checkout's root the source folder hides the installed package.
install(TARGETS _accarray LIBRARY DESTINATION .)
install(DIRECTORY native/shared native/cuda DESTINATION _accarray_sources)
