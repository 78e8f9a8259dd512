# Embree's headers, and a stand-in for its library.
#
# The module uses the Embree that Blender has loaded, so all that it needs from linking is that
# library's name. The stand-in has the name, and an empty body for each function in
# tools/embree-functions.txt. It is never shipped or run.

find_path(EMBREE_INCLUDE_DIR embree4/rtcore.h)
if(NOT EMBREE_INCLUDE_DIR)
    find_package(Python REQUIRED COMPONENTS Interpreter)
    message(STATUS "Fetching the headers of Embree 4, which this system lacks (needs py-rattler)")
    execute_process(
        COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/tools/conda.py
                ${PROJECT_BINARY_DIR}/embree
        COMMAND_ERROR_IS_FATAL ANY)
    set(EMBREE_INCLUDE_DIR ${PROJECT_BINARY_DIR}/embree/include CACHE PATH "" FORCE)
endif()

set(function_list ${PROJECT_SOURCE_DIR}/tools/embree-functions.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${function_list})
file(STRINGS ${function_list} functions REGEX "^rtc")
list(TRANSFORM functions REPLACE ".+" "void \\0(void) {}")
list(JOIN functions "\n" definitions)
file(CONFIGURE OUTPUT stub/embree.c CONTENT "${definitions}\n")

add_library(embree_stub SHARED ${PROJECT_BINARY_DIR}/stub/embree.c)
set_target_properties(embree_stub PROPERTIES
    OUTPUT_NAME embree4
    C_VISIBILITY_PRESET default
    LIBRARY_OUTPUT_DIRECTORY stub
    RUNTIME_OUTPUT_DIRECTORY stub)
if(WIN32)
    set_target_properties(embree_stub PROPERTIES PREFIX "")
elseif(APPLE)
    set_target_properties(embree_stub PROPERTIES
        INSTALL_NAME_DIR @rpath BUILD_WITH_INSTALL_NAME_DIR ON)
else()
    set_target_properties(embree_stub PROPERTIES SOVERSION 4)
endif()

# A cross-built program finds the real library when it is run.
function(link_with_embree program)
    if(CMAKE_CROSSCOMPILING)
        target_link_libraries(${program} PRIVATE embree_stub)
        set_target_properties(${program} PROPERTIES SKIP_BUILD_RPATH ON)
    else()
        find_library(EMBREE_LIBRARY embree4 REQUIRED)
        target_link_libraries(${program} PRIVATE ${EMBREE_LIBRARY})
    endif()
endfunction()
