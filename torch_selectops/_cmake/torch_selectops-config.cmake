# Read by find_package(torch_selectops), with torch_selectops.cmake_prefix_path and
# torch.utils.cmake_prefix_path on CMAKE_PREFIX_PATH. It defines:
#
#   torch_selectops::selectops   link this, and the program has libtorch and every op
#   torch_selectops_LIBRARIES    the files, for a program that would rather dlopen them
#   torch_selectops_HAS_CUDA     whether the CUDA kernels are among them
#
# It does not call find_package(Torch), which for a CUDA build of torch demands the whole CUDA
# Toolkit. A project may still call that too.

function(_torch_selectops_define)
  get_filename_component(package "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)
  find_path(torch_selectops_TORCH_ROOT lib/libtorch_cpu.so
    HINTS "${TORCH_INSTALL_PREFIX}" ${CMAKE_PREFIX_PATH} "${package}/../torch"
    PATH_SUFFIXES ../..
    NO_DEFAULT_PATH
    DOC "The folder of torch or libtorch")
  get_filename_component(torch "${torch_selectops_TORCH_ROOT}" ABSOLUTE)

  set(ours "${package}/libselectops.so")
  if(NOT EXISTS "${ours}")
    set(problem "${ours} is not built.")
  elseif(NOT torch_selectops_TORCH_ROOT)
    set(problem "No libtorch was found. Add torch.utils.cmake_prefix_path to CMAKE_PREFIX_PATH.")
  else()
    set(problem "")
  endif()
  if(problem)
    set(torch_selectops_FOUND FALSE PARENT_SCOPE)
    set(torch_selectops_NOT_FOUND_MESSAGE "${problem}" PARENT_SCOPE)
    return()
  endif()

  set(theirs "${torch}/lib/libtorch.so" "${torch}/lib/libtorch_cpu.so" "${torch}/lib/libc10.so")
  set(has_cuda FALSE)
  if(EXISTS "${package}/libselectops_cuda.so" AND EXISTS "${torch}/lib/libtorch_cuda.so")
    set(has_cuda TRUE)
    list(APPEND ours "${package}/libselectops_cuda.so")
    list(APPEND theirs "${torch}/lib/libtorch_cuda.so")
  endif()
  set(torch_selectops_LIBRARIES "${ours}" PARENT_SCOPE)
  set(torch_selectops_HAS_CUDA ${has_cuda} PARENT_SCOPE)

  if(NOT TARGET torch_selectops::selectops)
    # The ops register as their library loads. No symbol is used, so the linker would drop it.
    set(linked "-Wl,--push-state,--no-as-needed" ${ours} ${theirs} "-Wl,--pop-state")
    add_library(torch_selectops::selectops INTERFACE IMPORTED)
    set_target_properties(torch_selectops::selectops PROPERTIES
      INTERFACE_COMPILE_FEATURES cxx_std_17
      INTERFACE_INCLUDE_DIRECTORIES "${torch}/include;${torch}/include/torch/csrc/api/include"
      INTERFACE_LINK_LIBRARIES "${linked}")
  endif()
endfunction()

_torch_selectops_define()
