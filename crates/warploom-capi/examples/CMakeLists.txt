cmake_minimum_required(VERSION 3.16)
project(warploom_example C)

find_package(warploom 0.1 REQUIRED)
add_executable(norm norm.c)
target_link_libraries(norm PRIVATE warploom::warploom)
