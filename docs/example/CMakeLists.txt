cmake_minimum_required(VERSION 3.22)
project(PruneAndFreeze LANGUAGES CXX)

find_package(Moduscope 0.1 REQUIRED)

add_executable(prune-and-freeze main.cpp)
target_link_libraries(prune-and-freeze PRIVATE Moduscope::Engine)
