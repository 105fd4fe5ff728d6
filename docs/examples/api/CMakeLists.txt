# SPDX-License-Identifier: MIT
# cmake -B build [-D WAY=memcaller-inline] && cmake --build build

cmake_minimum_required(VERSION 3.13)
project(pool C)

set(WAY memcaller CACHE STRING "memcaller, memcaller-inline or memcaller-wrap")
find_package(PkgConfig REQUIRED)
pkg_check_modules(MEMCALLER REQUIRED IMPORTED_TARGET ${WAY})

add_executable(pool pool.c)
target_compile_options(pool PRIVATE -O2 -g)
target_link_libraries(pool PRIVATE PkgConfig::MEMCALLER)
