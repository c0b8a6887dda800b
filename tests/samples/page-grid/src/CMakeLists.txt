cmake_minimum_required(VERSION 3.13)
project(grid CXX)
add_executable(grid main.cpp grid.cpp)
