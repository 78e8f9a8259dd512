cmake_minimum_required(VERSION 3.26)
project(example LANGUAGES C)

find_path(VERTEX_AO_INCLUDE_DIR vertex_ao.h REQUIRED)
find_library(VERTEX_AO_LIBRARY vertex_ao REQUIRED)
find_library(EMBREE_LIBRARY embree4 REQUIRED)
find_package(Threads REQUIRED)

add_executable(bake bake.c)
target_include_directories(bake PRIVATE ${VERTEX_AO_INCLUDE_DIR})
target_link_libraries(bake PRIVATE ${VERTEX_AO_LIBRARY} ${EMBREE_LIBRARY} Threads::Threads m)
