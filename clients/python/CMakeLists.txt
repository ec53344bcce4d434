set(package ${CMAKE_CURRENT_SOURCE_DIR}/src/pegbar/v1)
set(proto_root ${PROJECT_SOURCE_DIR}/proto)
file(GLOB protos CONFIGURE_DEPENDS ${proto_root}/pegbar/v1/*.proto)
list(TRANSFORM protos REPLACE ".*/([^/]*)\\.proto" "${package}/\\1_pb2.py" OUTPUT_VARIABLE modules)
list(TRANSFORM modules APPEND "i" OUTPUT_VARIABLE stubs)

add_custom_command(
  OUTPUT ${modules} ${stubs} ${package}/__init__.py
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${package}
  COMMAND protobuf::protoc -I${proto_root} --python_out=src --pyi_out=src ${protos}
  COMMAND ${CMAKE_COMMAND} -E touch ${package}/__init__.py
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS ${protos}
  COMMENT "Generating the API's Python code"
  VERBATIM)

set(launcher ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/pegbar)
configure_file(launcher.in launcher @ONLY USE_SOURCE_PERMISSIONS)
add_custom_command(
  OUTPUT ${launcher}
  COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_BINARY_DIR}/launcher ${launcher}
  DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/launcher
  COMMENT "Writing the pegbar command"
  VERBATIM)

add_custom_target(pegbar_python ALL DEPENDS ${modules} ${launcher})
