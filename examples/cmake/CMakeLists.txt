cmake_minimum_required(VERSION 3.21)
project(mymod VERSION 1.0 LANGUAGES NONE)

# Copy Vpkbuild.cmake into your own project.
include(../../cmake/Vpkbuild.cmake)

add_custom_command(
  OUTPUT generated/cfg/version.cfg
  COMMAND "${CMAKE_COMMAND}" -D VERSION=${PROJECT_VERSION} -P "${PROJECT_SOURCE_DIR}/version.cmake"
  DEPENDS version.cfg.in version.cmake
  VERBATIM)

vpkbuild_add_pack(mymod MANIFEST vpkbuild.toml.in DEPENDS generated/cfg/version.cfg ARGS --strict)
