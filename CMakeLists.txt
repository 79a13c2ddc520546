# nvjl's libraries, for a project that takes them with FetchContent, CPM or add_subdirectory().
#
# It defines the targets that find_package(nvjl) does, builds only those that the parent uses, and
# installs nothing. The command, the drop-ins and the tests are built by meson.build.
cmake_minimum_required(VERSION 3.15...3.31)

file(STRINGS include/nvjl.h version REGEX "^#define NVJL_VERSION_(MAJOR|MINOR|PATCH) ")
list(TRANSFORM version REPLACE ".* " "")
list(JOIN version "." version)
project(nvjl VERSION ${version} LANGUAGES C)

string(TOLOWER "${CMAKE_SYSTEM_NAME}" system)
if(NOT system STREQUAL "linux" AND NOT MINGW)
  message(FATAL_ERROR "nvjl builds for Linux, and with MinGW-w64; MSVC can use nvjl.dll")
endif()

# Sets OUT to the files that some folders of src/ list. src/meson.build reads the same lists.
function(nvjl_sources out)
  set(files "")
  foreach(folder IN LISTS ARGN)
    set(folder "${PROJECT_SOURCE_DIR}/src/${folder}")
    foreach(list IN ITEMS "${folder}/sources.txt" "${folder}/sources-${system}.txt")
      if(EXISTS "${list}")
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${list}")
        file(STRINGS "${list}" names)
        list(TRANSFORM names PREPEND "${folder}/")
        list(APPEND files ${names})
      endif()
    endforeach()
  endforeach()
  set(${out} "${files}" PARENT_SCOPE)
endfunction()

file(STRINGS src/core-folders.txt core_folders)
nvjl_sources(core_sources ${core_folders})
nvjl_sources(api_sources api)
nvjl_sources(compat_sources compat)
nvjl_sources(worker_sources worker/program)

# These hold in this folder alone, whatever the parent has chosen for its own code.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_UNITY_BUILD OFF) # static functions of different files share names
include_directories(BEFORE include . src)
add_compile_definitions(_GNU_SOURCE NJ_VERSION="${PROJECT_VERSION}")
add_compile_options(-ffunction-sections -fdata-sections)
add_link_options(LINKER:--gc-sections)

add_library(nvjl_core OBJECT ${core_sources})

add_library(nvjl_static STATIC ${api_sources} $<TARGET_OBJECTS:nvjl_core>)
target_include_directories(nvjl_static INTERFACE include)
target_link_libraries(nvjl_static PRIVATE ${CMAKE_DL_LIBS})

add_library(nvjl_compat STATIC ${compat_sources})
target_include_directories(nvjl_compat INTERFACE include/nvjl-compat)
target_link_libraries(nvjl_compat PUBLIC nvjl_static)

add_library(nvjl_shared SHARED ${api_sources} $<TARGET_OBJECTS:nvjl_core>)
target_compile_definitions(nvjl_shared PRIVATE NVJL_BUILD_SHARED)
target_include_directories(nvjl_shared INTERFACE include)
target_link_libraries(nvjl_shared PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(nvjl_shared PROPERTIES OUTPUT_NAME nvjl)

add_executable(nvjl_worker src/worker/program/main.c ${worker_sources})
target_link_libraries(nvjl_worker PRIVATE nvjl_static)
set_target_properties(nvjl_worker PROPERTIES OUTPUT_NAME nvjl-worker)

# meson.build and packaging/meson.build give the reasons for these flags.
if(MINGW)
  target_link_options(nvjl_static INTERFACE LINKER:--exclude-libs,libnvjl_static.a:libnvjl_compat.a)
  target_link_options(nvjl_shared PRIVATE -static)
  target_link_options(nvjl_worker PRIVATE -static LINKER:--stack,8388608)
  set_target_properties(nvjl_shared PROPERTIES PREFIX "")
else()
  target_link_options(nvjl_shared PRIVATE LINKER:-z,nodelete,-Bsymbolic
    "LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/api/libnvjl.map")
  set_target_properties(nvjl_shared PROPERTIES SOVERSION 1)
endif()

add_library(nvjl::static ALIAS nvjl_static)
add_library(nvjl::compat ALIAS nvjl_compat)
add_library(nvjl::nvjl ALIAS nvjl_shared)
add_executable(nvjl::worker ALIAS nvjl_worker)

if(NOT CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set_target_properties(nvjl_core nvjl_static nvjl_compat nvjl_shared nvjl_worker
    PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
