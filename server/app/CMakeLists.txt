add_executable(pegbard admin.cc endpoint.cc main.cc serve.cc tls.cc upkeep.cc)
target_compile_definitions(pegbard PRIVATE PEGBAR_VERSION="${PROJECT_VERSION}")
target_link_libraries(pegbard PRIVATE pegbar_rpc pegbar_http CLI11::CLI11)
