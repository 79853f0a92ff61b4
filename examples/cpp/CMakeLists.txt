cmake_minimum_required(VERSION 3.18)
project(search LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)

find_package(torch_selectops REQUIRED)

add_executable(search search.cpp)
target_link_libraries(search PRIVATE torch_selectops::selectops)
