# vpkbuild_add_pack(<target>
#                   [MANIFEST <file>]      vpkbuild.toml by default; a name that ends in .in is configured first
#                   [OUT_DIR <directory>]  the base of relative outputs; the current binary directory by default.
#                                          It can hold generator expressions, such as $<TARGET_FILE_DIR:server>
#                   [PACKS <name>...]      all by default
#                   [DEPENDS <file or target>...]   generated assets, or their targets
#                   [ARGS <argument>...]   extra arguments for `vpkbuild build`, such as --strict
#                   [EXCLUDE_FROM_ALL])
#
# Adds a target that keeps a manifest's packs up to date. It writes nothing in the source tree.
# Set VPKBUILD_EXECUTABLE if vpkbuild is not on the PATH.

include_guard(GLOBAL)
cmake_policy(VERSION 3.21...3.25)

function(vpkbuild_add_pack target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EXCLUDE_FROM_ALL" "MANIFEST;OUT_DIR" "PACKS;DEPENDS;ARGS")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "vpkbuild_add_pack: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  find_program(VPKBUILD_EXECUTABLE vpkbuild REQUIRED)

  if(NOT DEFINED arg_MANIFEST)
    set(arg_MANIFEST vpkbuild.toml)
  endif()
  cmake_path(ABSOLUTE_PATH arg_MANIFEST BASE_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  if(arg_MANIFEST MATCHES "\\.in$")
    configure_file("${arg_MANIFEST}" "${CMAKE_CURRENT_BINARY_DIR}/${target}.toml" @ONLY ESCAPE_QUOTES)
    set(arg_MANIFEST "${CMAKE_CURRENT_BINARY_DIR}/${target}.toml")
  endif()

  # Whether a generator expression is absolute is not known yet, so vpkbuild resolves OUT_DIR. It runs in the
  # current binary directory.
  if(NOT DEFINED arg_OUT_DIR)
    set(arg_OUT_DIR .)
  elseif(arg_OUT_DIR MATCHES "\\$<")
    # An empty result becomes ".".
    string(APPEND arg_OUT_DIR "$<$<STREQUAL:$<1:${arg_OUT_DIR}>,>:.>")
  endif()

  set(state_name "${target}.vpkbuild")
  set(build_command
      COMMAND "${VPKBUILD_EXECUTABLE}" build ${arg_PACKS} ${arg_ARGS} --manifest "${arg_MANIFEST}"
              "--out-dir=${arg_OUT_DIR}" --cache-dir "${CMAKE_CURRENT_BINARY_DIR}/${state_name}")

  if(CMAKE_GENERATOR MATCHES "Ninja|Makefiles")
    # The output is a stamp file, because an up-to-date pack keeps its mtime. The arguments can differ by
    # configuration, so each has its own.
    set(stamp_name "${state_name}/stamp")
    get_property(is_multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
    if(is_multi_config)
      string(APPEND stamp_name "-$<CONFIG>")
    endif()
    set(output "${CMAKE_CURRENT_BINARY_DIR}/${stamp_name}")
    set(depfile_options DEPFILE "${output}.d")
    list(APPEND build_command --depfile "${output}.d" --depfile-target "${stamp_name}"
         COMMAND "${CMAKE_COMMAND}" -E touch "${output}")
    if(CMAKE_GENERATOR MATCHES "Makefiles" AND CMAKE_VERSION VERSION_LESS 4.0)
      # These versions add each depfile to the earlier ones in this file, so a deleted source would stay listed.
      list(APPEND build_command COMMAND "${CMAKE_COMMAND}" -E rm -f
           "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir/compiler_depend.internal")
    endif()
  else()
    # MSBuild takes a directory in a depfile for a missing file. With a symbolic output, the step always runs.
    set(output "${CMAKE_CURRENT_BINARY_DIR}/${state_name}/always")
    set(depfile_options "")
    set_source_files_properties("${output}" PROPERTIES SYMBOLIC TRUE)
  endif()

  add_custom_command(
    OUTPUT "${output}"
    ${build_command}
    DEPENDS "${arg_MANIFEST}" "${VPKBUILD_EXECUTABLE}" ${arg_DEPENDS}
    ${depfile_options}
    WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}"
    COMMENT "Packing ${target}"
    VERBATIM)

  if(arg_EXCLUDE_FROM_ALL)
    add_custom_target(${target} DEPENDS "${output}")
  else()
    add_custom_target(${target} ALL DEPENDS "${output}")
  endif()
endfunction()
