cmake_minimum_required(VERSION 3.26)

file(STRINGS addon/blender_manifest.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS addon/blender_manifest.toml)

set(CMAKE_BUILD_TYPE Release CACHE STRING "")
project(vertex_ao VERSION ${version} LANGUAGES C)

option(VAO_MODULE "Build the Python module" ON)
option(VAO_TESTS "Build the C tests" ON)
set(VAO_SANITIZE "" CACHE STRING "What to give -fsanitize, such as address,undefined")

if(MSVC)
    message(FATAL_ERROR "The core uses the vector extensions of GCC and Clang, which MSVC lacks.")
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# No -march: the files that gain from wider vectors ask for them, and are chosen at run time.
# No contraction into fused multiply-adds, so that every processor rounds alike.
add_compile_options(-Wall -Wextra -ffp-contract=off -fno-math-errno)
add_compile_definitions(VAO_VERSION="${PROJECT_VERSION}")
if(VAO_SANITIZE)
    # With more optimisation or debug information, GCC takes minutes over the vector code.
    add_compile_options(
        -O1 -g1 -fsanitize=${VAO_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${VAO_SANITIZE})
endif()

include(tools/cmake/embree.cmake)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS native/core/*.c)
add_library(core STATIC ${core_sources})
target_include_directories(core PUBLIC native/include native/core)
target_include_directories(core SYSTEM PUBLIC ${EMBREE_INCLUDE_DIR})
if(NOT WIN32)
    target_link_libraries(core PUBLIC m -pthread)
endif()

# `cmake --install --component library` gives libvertex_ao.a and its header.
set_target_properties(core PROPERTIES OUTPUT_NAME vertex_ao PUBLIC_HEADER native/include/vertex_ao.h)
install(TARGETS core
    ARCHIVE DESTINATION lib COMPONENT library EXCLUDE_FROM_ALL
    PUBLIC_HEADER DESTINATION include COMPONENT library EXCLUDE_FROM_ALL)

if(VAO_MODULE)
    # A cross-build names the target's headers itself, since its Python cannot be run.
    if(NOT VAO_PYTHON_HEADERS)
        find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.SABIModule NumPy)
        set(VAO_PYTHON_HEADERS ${Python_INCLUDE_DIRS} ${Python_NumPy_INCLUDE_DIRS})
        set(VAO_PYTHON_LIBRARY ${Python_SABI_LIBRARIES})
    endif()

    file(GLOB binding_sources CONFIGURE_DEPENDS native/binding/*.c)
    add_library(_core SHARED ${binding_sources}) # not MODULE, on which zig fails for macOS
    target_include_directories(_core SYSTEM PRIVATE ${VAO_PYTHON_HEADERS})
    target_link_libraries(_core PRIVATE core embree_stub)
    set_target_properties(_core PROPERTIES
        PREFIX "" SUFFIX .abi3.so NO_SONAME ON SKIP_BUILD_RPATH ON)
    if(WIN32)
        set_target_properties(_core PROPERTIES SUFFIX .pyd)
        target_link_libraries(_core PRIVATE ${VAO_PYTHON_LIBRARY})
    elseif(APPLE)
        target_link_options(_core PRIVATE LINKER:-undefined,dynamic_lookup)
    endif()
    install(TARGETS _core LIBRARY DESTINATION . RUNTIME DESTINATION . ARCHIVE EXCLUDE_FROM_ALL)
endif()

if(VAO_TESTS)
    enable_testing()
    file(GLOB test_sources CONFIGURE_DEPENDS tests/core/test_*.c)
    file(GLOB support_sources CONFIGURE_DEPENDS tests/core/*.c)
    list(REMOVE_ITEM support_sources ${test_sources})
    foreach(source IN LISTS test_sources)
        cmake_path(GET source STEM name)
        add_executable(${name} ${source} ${support_sources})
        target_link_libraries(${name} PRIVATE core)
        link_with_embree(${name})
        add_test(NAME ${name} COMMAND ${name})
    endforeach()
endif()

if(VAO_TESTS AND NOT CMAKE_CROSSCOMPILING AND NOT VAO_SANITIZE)
    add_executable(bench_rays bench/rays.c)
    target_link_libraries(bench_rays PRIVATE core)
    link_with_embree(bench_rays)

    # The example is a project of its own, which sees only what is installed.
    set(installed ${PROJECT_BINARY_DIR}/installed)
    add_test(NAME install COMMAND ${CMAKE_COMMAND}
        --install ${PROJECT_BINARY_DIR} --component library --prefix ${installed})
    add_test(NAME example COMMAND ${CMAKE_CTEST_COMMAND}
        --build-and-test ${PROJECT_SOURCE_DIR}/tests/example ${PROJECT_BINARY_DIR}/example
        --build-generator ${CMAKE_GENERATOR}
        --build-options -DCMAKE_PREFIX_PATH=${installed} -DEMBREE_LIBRARY=${EMBREE_LIBRARY}
        --test-command bake)
    set_tests_properties(install PROPERTIES FIXTURES_SETUP library)
    set_tests_properties(example PROPERTIES FIXTURES_REQUIRED library)
endif()
