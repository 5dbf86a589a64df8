# A user's project: it builds PROGRAM against an installed gradweave.
cmake_minimum_required(VERSION 3.13)
project(user C)
find_package(gradweave 0.1 REQUIRED)
add_executable(program ${PROGRAM})
target_link_libraries(program PRIVATE gradweave::gradweave)
