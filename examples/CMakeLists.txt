# SPDX-License-Identifier: MIT
# cmake -B build [-D CMAKE_PREFIX_PATH=PREFIX] && cmake --build build

cmake_minimum_required(VERSION 3.13)
project(examples C)

find_package(memcaller REQUIRED)
add_compile_options(-O2 -g)

add_executable(app app.c)
target_link_libraries(app PRIVATE memcaller::inline)

add_executable(pool pool.c)
target_link_libraries(pool PRIVATE memcaller::inline)

add_executable(own-events own-events.c)
target_link_libraries(own-events PRIVATE memcaller::tracepoints)
