# A toolchain file that builds for any of our platforms from any other, with `zig cc`.
# Takes ZIG, the program, and ZIG_TARGET, such as x86_64-linux-gnu.2.28.

set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ZIG ZIG_TARGET)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)

string(REGEX MATCH "^[^-]+" CMAKE_SYSTEM_PROCESSOR ${ZIG_TARGET})
if(ZIG_TARGET MATCHES windows)
    set(CMAKE_SYSTEM_NAME Windows)
    set(CMAKE_RC_COMPILER ${ZIG}) # never called, but CMake wants one
elseif(ZIG_TARGET MATCHES macos)
    set(CMAKE_SYSTEM_NAME Darwin)
    set(CMAKE_INSTALL_NAME_TOOL ${ZIG}) # likewise
else()
    set(CMAKE_SYSTEM_NAME Linux)
endif()

set(CMAKE_C_COMPILER ${ZIG} cc -target ${ZIG_TARGET})
set(CMAKE_AR ${ZIG})
set(CMAKE_C_CREATE_STATIC_LIBRARY
    "<CMAKE_COMMAND> -E rm -f <TARGET>" "<CMAKE_AR> ar qcs <TARGET> <OBJECTS>")
set(CMAKE_LINK_DEPENDS_USE_LINKER OFF)
set(CMAKE_SHARED_LINKER_FLAGS_INIT -s)
