cmake_minimum_required(VERSION 3.22)
project(Example LANGUAGES CXX)

find_package(Headroom REQUIRED)
add_executable(example example.cpp)
target_link_libraries(example PRIVATE Headroom::Headroom)
