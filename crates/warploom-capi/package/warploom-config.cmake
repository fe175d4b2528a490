# Defines the target warploom::warploom.
if(NOT TARGET warploom::warploom)
  get_filename_component(_warploom_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(warploom::warploom SHARED IMPORTED)
  set_target_properties(warploom::warploom PROPERTIES
    IMPORTED_LOCATION "${_warploom_prefix}/lib/libwarploom.so.0"
    INTERFACE_INCLUDE_DIRECTORIES "${_warploom_prefix}/include")
  unset(_warploom_prefix)
endif()
