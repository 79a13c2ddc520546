# cmake -B build -Dnvjl_DIR="$(python -m nvjl --cmakedir)" && cmake --build build
cmake_minimum_required(VERSION 3.15)
project(example C)

find_package(nvjl 0.1 REQUIRED)

add_executable(link ../link.c)
target_link_libraries(link PRIVATE nvjl::nvjl)

add_executable(link_static ../link.c)
target_link_libraries(link_static PRIVATE nvjl::static)

add_executable(unchanged ../unchanged.c)
target_link_libraries(unchanged PRIVATE nvjl::compat)
