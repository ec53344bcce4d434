# A folder may use only those before it; tests/structure reads the order from this list.
set(folders curve solve model eval edit tools formats library rpc http app)
foreach(folder IN LISTS folders)
  add_subdirectory(${folder})
endforeach()
