# Settings that all of the project's own targets share.

find_package(Python 3.10 COMPONENTS Interpreter OPTIONAL_COMPONENTS Development.Module)
if(NOT Python_FOUND)
  message(FATAL_ERROR "halcast needs Python 3.10 or newer to find Halide. Install it with:\n"
                      "  sudo apt-get install python3-venv")
endif()

function(halcast_target target)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                       PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers
                                           -ffp-contract=off -ffunction-sections -fdata-sections)
endfunction()

# Sets `result` to the folder of an installed Python package, or stops with the command that installs it.
function(halcast_python_package_dir package result)
  halcast_locate_python_package(${package} folder status)
  if(NOT status EQUAL 0)
    file(STRINGS ${PROJECT_SOURCE_DIR}/requirements.txt pinned REGEX "^${package}==")
    message(FATAL_ERROR "halcast needs the Python package '${package}'. Install it with:\n"
                        "  ${Python_EXECUTABLE} -m pip install ${pinned}")
  endif()
  set(${result} ${folder} PARENT_SCOPE)
endfunction()

# Finds `package`, or stops with the command that installs the Debian packages named after it.
function(halcast_find_package package)
  find_package(${package} QUIET)
  if(NOT ${package}_FOUND)
    list(JOIN ARGN " " debian_packages)
    message(FATAL_ERROR "halcast needs ${package}. On Debian or Ubuntu, install it with:\n"
                        "  sudo apt-get install ${debian_packages}")
  endif()
endfunction()
