cmake_minimum_required(VERSION 3.20)
project(TakePlugin LANGUAGES CXX)

find_package(Pegbar REQUIRED)
add_library(take_plugin MODULE take_plugin.cc)
target_link_libraries(take_plugin PRIVATE pegbar::client)
